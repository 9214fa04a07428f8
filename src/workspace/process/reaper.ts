// The program that the watchdog runs when Baton has died. Each leftover is in a variable of its own.
import { type Leftover, removePaths } from './leftovers.ts'
import { giveUpShare } from './shared-files.ts'
import { endTree } from './tree.ts'

const leftovers = Object.entries(process.env)
  .filter(([name]) => name.startsWith('LEFTOVER_'))
  .map(([, json]): Leftover => JSON.parse(`${json}`))

await Promise.all(leftovers.map((each) => each.kind === 'tree' && endTree(each.tree, each.graceMs)))
for (const each of leftovers) if (each.kind === 'share') giveUpShare(each.share)
await removePaths(leftovers.flatMap((each) => (each.kind === 'path' ? each.path : [])))
