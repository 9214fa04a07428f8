// A mount follows a link, so under bubblewrap a command can replace a read-only path that is itself a link, such as a
// `.git/hooks` that leads to the project's scripts. The link is put back when the command ends.

import fs from 'node:fs'
import path from 'node:path'
import { inFolder } from '../files/open.ts'
import { entryAt, orNothing, randomName } from '../paths.ts'
import { isWritable, pathsWith, type Rules } from '../permissions/rules.ts'

const targetOf = (link: string) =>
  entryAt(link)?.isSymbolicLink() ? orNothing(() => fs.readlinkSync(link)) : undefined

/** Notes the read-only links as a process starts. The function that it gives puts back those that changed, and lists them. */
type KeepLinks = (rules: Rules) => () => string[]

export function createLinkKeeper(): KeepLinks {
  /** As they were before any of the live processes started. Between processes, the user is free to change them. */
  const targets = new Map<string, string>()
  let live = 0
  return (rules) => {
    live++
    for (const file of pathsWith(rules, 'read')) {
      const target = !targets.has(file) && isWritable(rules, path.dirname(file)) && targetOf(file)
      if (target) targets.set(file, target)
    }
    return () => {
      const changed = [...targets].filter(([link, target]) => targetOf(link) !== target)
      if (--live === 0) targets.clear()
      for (const [link, target] of changed) orNothing(() => putBack(link, target))
      return changed.map(([link]) => link)
    }
  }
}

/** What took the link's place is kept under another name, in case the user put it there. */
function putBack(link: string, target: string): void {
  inFolder(path.dirname(link), (held) => {
    const entry = path.join(held, path.basename(link))
    if (entryAt(entry)) fs.renameSync(entry, `${entry}.set-aside-${randomName()}`)
    fs.symlinkSync(target, entry)
  })
}
