import path from 'node:path'
import { entryAt } from '../paths.ts'
import type { Policy } from '../permissions/policy.ts'
import { isUnreadable, ruleFor } from '../permissions/rules.ts'
import type { Site } from '../site.ts'
import { homePath } from './home.ts'

const REFUSED_WRITE = /read-only file system|EROFS|(device or )?resource busy|operation not permitted/i
const NO_NETWORK =
  /network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|could not resolve|failure (in name resolution|resolving)|dial tcp|(failed|unable|couldn't) (to )?connect/i
const NOT_THERE = /no such file|ENOENT|permission denied|EACCES|operation not permitted|cannot connect/i

/** The system's own errors do not mention the sandbox. This gives a line for each limit that the output points to. */
export function explainDenials(site: Site, policy: Policy, output: string, linksPutBack: string[]): string[] {
  const notes = linksPutBack.map(
    (link) => `The link ${link} is read-only, and has been put back. \`--sandbox full-access\` would allow the change.`,
  )
  if (REFUSED_WRITE.test(output)) notes.push(aboutWriting(site, policy))
  if (!site.settings.network && NO_NETWORK.test(output)) {
    notes.push("Commands reach only this run's own services. `--network` would allow the rest.")
  }
  const hidden = hiddenPathIn(site, policy, output)
  if (hidden) notes.push(`${hidden} is hidden. \`--sandbox full-access\` would show it.`)
  return notes.map((note) => `[sandbox: ${note}]`)
}

function aboutWriting(site: Site, { mode, root }: Policy): string {
  if (site.settings.sandbox === 'read-only') {
    return 'This run writes only in $TMPDIR. `--sandbox workspace-write` would allow the workspace.'
  }
  if (mode === 'read-only') return 'This task writes only in $TMPDIR. Report the change that is needed.'
  return `Commands write only in ${root} and $TMPDIR, and not in git's hooks and config, .baton or .claude. \`--sandbox full-access\` would allow it.`
}

function hiddenPathIn(site: Site, policy: Policy, output: string): string | undefined {
  const asTyped = output.replaceAll(homePath(site, policy.mode), () => site.userHome)
  const complaints = asTyped.split('\n').filter((line) => NOT_THERE.test(line))
  const mentioned = complaints.slice(0, 20).flatMap((line) => line.match(/(?<![\w.])\/[^\s:'"`‘’]+/g) ?? [])
  return mentioned.find(
    (file) => isUnreadable(ruleFor(policy.forReading(), path.resolve(file)).access) && entryAt(file),
  )
}
