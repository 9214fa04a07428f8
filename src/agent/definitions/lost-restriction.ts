// Unknown keys are ignored, and a line with no key continues the value above it. So a restriction that is misspelt,
// indented or lacks its colon would vanish, and the agent would run with more rights than its file gives it.
import { foldKey, type Page } from './front-matter.ts'
import { looksLikeTool } from './tool-names.ts'

/** Each key that restricts, with a test for the first word of a value. Prose that begins with the key fails it. */
const RESTRICTIONS: Record<string, (word: string) => boolean> = {
  sandbox: (word) => /^(read.?only|workspace.?write)$/i.test(word),
  permissionMode: (word) => /^plan$/i.test(word),
  readonly: (word) => /^(true|yes)$/i.test(word),
  isolation: (word) => /^worktree$/i.test(word),
  maxTurns: (word) => /^\d+$/.test(word),
  tools: looksLikeTool,
  allowedTools: looksLikeTool,
  disallowedTools: looksLikeTool,
}

/** A line's first word or two, and the word after them, which may be on the next line. */
const OPENING = /^[^\w\n#]*(\w[\w-]{0,30}(?: (?:tools|turns|mode)\b)?)(?=\W{1,40}(\w[\w-]*))/gim

const shortened = (word: string) => [word, ...[...word].map((_, at) => word.slice(0, at) + word.slice(at + 1))]

/** The same but for one letter added, lost, changed or moved, or for a `mode` at the end, as in Codex's `sandbox_mode`. */
function resembles(written: string, key: string): boolean {
  const variants = new Set([...shortened(key), `${key}mode`])
  return shortened(written).some((variant) => variants.has(variant))
}

/** Why the file cannot be used, if a line reads as a restriction and was not taken as one. */
export function lostRestriction({ front, fields }: Page, known: readonly string[]): string | undefined {
  // A map under an unknown key is some other program's settings, with that program's meaning.
  const foreign = JSON.stringify([...fields].filter(([key]) => !known.includes(key)).map(([, value]) => value))
  const isTaken = (key: string) =>
    /^(allowed)?tools$/.test(key) ? fields.has('tools') || fields.has('allowedtools') : fields.has(key)

  for (const [, written = '', word = ''] of front.matchAll(OPENING)) {
    if (foreign.includes(`"${written}":`) || (known.includes(foldKey(written)) && fields.has(foldKey(written))))
      continue
    for (const [key, fits] of Object.entries(RESTRICTIONS))
      if (!isTaken(foldKey(key)) && resembles(foldKey(written), foldKey(key)) && fits(word))
        return `\`${written}\` looks like a restriction, and cannot be read as one. Begin its line with \`${key}: \``
  }
  return undefined
}
