import path from 'node:path'
import { entryAt, upFrom } from '../paths.ts'

/** `replaced` is a folder of the host's for which a command gets one of its own. */
export type Access = 'write' | 'read' | 'hidden' | 'replaced'

export const isUnreadable = (access: Access): boolean => access === 'hidden' || access === 'replaced'

/** Access by real path. A rule covers all that is below its path, and the deepest wins. What none covers can be read. */
export type Rules = ReadonlyMap<string, Access>

export function ruleFor(rules: Rules, file: string): { path: string; access: Access } {
  for (const at of upFrom(file)) {
    const access = rules.get(at)
    if (access) return { path: at, access }
  }
  return { path: '/', access: 'read' }
}

export const isWritable = (rules: Rules, file: string): boolean => ruleFor(rules, file).access === 'write'

/** The rules that a mount can enforce: it needs a path that exists, and would follow a link. */
export const mountable = (rules: Rules): Rules =>
  new Map([...rules].filter(([file]) => entryAt(file)?.isSymbolicLink() === false))

export const pathsWith = (rules: Rules, ...accesses: Access[]): string[] =>
  [...rules].filter(([, access]) => accesses.includes(access)).map(([file]) => file)

/** In the order to apply them where a later rule overrides an earlier one. */
export const outermostFirst = (rules: Rules): [string, Access][] => [...rules].sort(([a], [b]) => a.length - b.length)

/** The writable folders above each ruled path, and above `others`. Renaming one would carry that path out from under its rule. */
export function foldersToPin(rules: Rules, others: string[] = []): Set<string> {
  const above = [...rules.keys(), ...others].flatMap((file) => [...upFrom(path.dirname(file))])
  return new Set(above.filter((folder) => !rules.has(folder) && isWritable(rules, folder)))
}
