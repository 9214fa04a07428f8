// Clearing away what ended runs have left.

import fs from 'node:fs'
import path from 'node:path'
import { BatonError, refuseStrayOptions } from '../kernel/errors.ts'
import { hasEnded } from '../kernel/values.ts'
import { removeAll } from '../workspace/git/checkout.ts'
import { refOf, unpin } from '../workspace/git/history.ts'
import { runMark, scratchFolder } from '../workspace/git/own-files.ts'
import { readRefs } from '../workspace/git/packs.ts'
import { isWorktreeName, removeWorktree } from '../workspace/git/worktree.ts'
import { entryAt, namesIn } from '../workspace/paths.ts'
import { createSite } from '../workspace/site.ts'
import { type Context, hasCluster } from './context.ts'
import { findRun, list, summary } from './inspect.ts'
import { type RunFiles, runFiles } from './run-files.ts'
import type { Collected, CollectOptions } from './worktrees.ts'

interface Sweep {
  context: Context
  dryRun: boolean
  discard: boolean
  report: Collected
}

const clusterPart = (context: Context) => (hasCluster(context) ? import('../cluster/results.ts') : undefined)

export async function collect(context: Context, { run, dryRun = false, discard = false, ...strays }: CollectOptions) {
  refuseStrayOptions(strays)
  if (discard && run === undefined) throw new BatonError('invalid', 'Name the run to give up: baton gc RUN --discard')
  const report: Collected = { folders: [], refs: [], kept: [] }
  const named = run === undefined ? undefined : await summary(context, run)
  if (named && !hasEnded(named.status))
    throw new BatonError(
      'invalid',
      `${run} is ${named.status}, and needs its files. To give it up: baton cancel ${run}`,
    )
  for (const each of named ? [named] : await list(context)) {
    if (!hasEnded(each.status)) continue
    const mayBeRetried = !named && each.kind === 'workflow' && (each.status === 'failed' || each.agents.failed > 0)
    await collectRun({ context, dryRun, discard, report }, each.run, mayBeRetried).catch((error) => {
      if (!(error instanceof BatonError)) throw error
      report.kept.push({ id: each.run, reason: error.message })
    })
  }
  if (dryRun) return report
  await (await clusterPart(context))?.forgetFiles(context)
  await (await context.store()).tidy?.()
  return report
}

async function collectRun(sweep: Sweep, run: string, mayBeRetried: boolean): Promise<void> {
  const { context, dryRun, discard, report } = sweep
  const store = await context.store()
  const { settings } = (await findRun(store, run)).record
  const { trees, output } = createSite({ settings, run, home: context.home, env: context.env })
  const mark = runMark({ home: context.home, run, workspace: { root: settings.cwd } })
  const cluster = await clusterPart(context)
  // Only the workspace can tell whether the files in the database have been applied.
  const isAway = (discard || entryAt(settings.cwd)) && (await cluster?.hasFilesAway(context, run, settings))
  if (![trees, output, mark].some(entryAt) && !isAway) return
  if (mayBeRetried) throw new BatonError('invalid', `a retry would need its files. To remove them: baton gc ${run}`)

  // Owning the run keeps a message or a resume from putting it back to work meanwhile.
  const lease = await store.claim(run)
  try {
    if ((await findRun(store, run)).record.unfinished) return
    if (discard && !dryRun) await cluster?.forgetFiles(context, run)
    if (settings.cluster && !entryAt(settings.cwd)) return
    const files = await runFiles(context, run)
    const usesGit = entryAt(mark) && entryAt(settings.cwd)
    const keptBefore = report.kept.length
    await collectTrees(sweep, files, trees, Boolean(usesGit))
    if (entryAt(output)) report.folders.push(output)
    if (!dryRun) await removeAll(output)
    if (usesGit) await collectRefs(sweep, files, isAway ? `baton gc ${run} --discard` : undefined)
    if (dryRun || !usesGit || report.kept.length > keptBefore) return
    await cluster?.forgetFiles(context, run)
    fs.rmSync(mark)
  } finally {
    await lease.release()
  }
}

async function collectTrees(
  { dryRun, report }: Sweep,
  files: RunFiles,
  trees: string,
  usesGit: boolean,
): Promise<void> {
  const open = [...files.tasks.values()].filter(({ facts }) => facts.worktree?.open)
  const names = new Set(namesIn(trees).map((name) => name.replace(/\.index$/, '')))
  for (const { id, scope } of open)
    if (scope.tree && entryAt(path.join(trees, scope.tree)) && names.delete(scope.tree))
      report.kept.push({
        id,
        reason: `${path.join(trees, scope.tree)} holds more than git could save. Remove it yourself.`,
      })
  report.folders.push(...[...names].map((name) => path.join(trees, name)))
  if (dryRun) return
  const git = usesGit ? await files.git() : undefined
  for (const name of names) {
    if (git?.shadow.repository && isWorktreeName(name)) await removeWorktree(git, name)
    for (const each of [name, `${name}.index`]) await removeAll(path.join(trees, each))
  }
  if (!namesIn(trees).length) await removeAll(trees)
}

/** `toDrop` is the command for work whose ref would be fetched again if it were deleted. */
async function collectRefs({ dryRun, discard, report }: Sweep, files: RunFiles, toDrop?: string): Promise<void> {
  const { shadow } = await files.git()
  const pinned = new Set(Object.keys(await readRefs(shadow)))
  // A worktree's ref that no task of this run owns belongs to a run of the same id under another home.
  const spent = new Set([...pinned].filter((name) => !isWorktreeName(name)))
  for (const task of files.tasks.values()) {
    const { worktree } = task.facts
    const name = worktree?.ref?.slice(refOf(shadow).length) ?? task.scope.tree
    if (!worktree || !name || !pinned.has(name)) continue
    if (discard || (await files.isApplied(task))) spent.add(name)
    else {
      spent.delete(name)
      report.kept.push({
        id: task.id,
        reason: `its changes are not applied. To drop them: ${toDrop ?? `git update-ref -d ${worktree.ref}`}`,
      })
    }
  }
  report.refs.push(...[...spent].map((name) => refOf(shadow, name)))
  if (dryRun) return
  await unpin(shadow, [...spent])
  await removeAll(scratchFolder(shadow))
  // Outside git, no `git gc` ever runs on the objects. Recent ones stay, since a live run may not have pinned them.
  if (!shadow.repository) await shadow.git.text(['prune', '--expire=2.weeks.ago'])
}
