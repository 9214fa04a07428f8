export interface PatchLine {
  kind: 'file' | 'hunk' | 'note' | 'added' | 'removed' | 'same'
  text: string
  before?: number
  after?: number
}

/** Git's patch as numbered lines. Within a hunk every line has a sign first, so content cannot pass for a header. */
export function linesOf(patch: string): PatchLine[] {
  const lines: PatchLine[] = []
  let at: { before: number; after: number } | undefined
  for (const line of patch.split(/\r?\n/).slice(0, -1)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line)
    const text = line.slice(1)
    if (line.startsWith('diff --git ')) {
      at = undefined
      lines.push({ kind: 'file', text: nameIn(line.slice('diff --git '.length)) })
    } else if (hunk) {
      at = { before: Number(hunk[1]), after: Number(hunk[2]) }
      lines.push({ kind: 'hunk', text: line })
    } else if (at && line.startsWith('+')) lines.push({ kind: 'added', text, after: at.after++ })
    else if (at && line.startsWith('-')) lines.push({ kind: 'removed', text, before: at.before++ })
    else if (at && line.startsWith(' ')) lines.push({ kind: 'same', text, before: at.before++, after: at.after++ })
    else if (!/^(index|---|\+\+\+) /.test(line)) lines.push({ kind: 'note', text: line })
  }
  return lines
}

/** `a/NAME b/NAME`, where the name may itself hold spaces. A rename keeps both. */
const nameIn = (pair: string): string => /^"?a\/(.*?)"? "?b\/\1"?$/.exec(pair)?.[1] ?? pair
