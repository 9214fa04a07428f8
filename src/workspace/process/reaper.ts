// The program that the watchdog runs when Baton has died.
import { type Leftovers, removePaths } from './leftovers.ts'
import { giveUpShare } from './shared-files.ts'
import { endTree } from './tree.ts'

const { trees, paths, shares, graceMs }: Leftovers = JSON.parse(`${process.argv[2]}`)
await Promise.all(trees.map((tree) => endTree(tree, graceMs)))
shares.forEach(giveUpShare)
await removePaths(paths)
