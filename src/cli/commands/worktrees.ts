import type { Command } from 'commander'
import type { Applied, Collected, CollectOptions } from '../../library/worktrees.ts'
import { EXIT } from '../exit.ts'
import { openBaton } from '../library.ts'
import { type CommonFlags, withCommonFlags } from '../options.ts'
import { print, printError, printJson } from '../output.ts'

export function worktreeCommands(program: Command): void {
  withCommonFlags(program.command('diff <task>'))
    .description('show what a task changed in its worktree; for a run, all that waits to be applied')
    .option('--stat', 'a line for each file')
    .action(async (task: string, { C, json, stat }: CommonFlags & { stat?: boolean }) => {
      const baton = openBaton(C)
      // A patch that is saved or piped has to keep its bytes, carriage returns included.
      const isExact = !json && !stat && !process.stdout.isTTY
      const diff = isExact ? { patch: await baton.patch(task) } : await baton.diff(task, { stat })
      if (json) printJson(diff)
      else if (!diff.patch.length) printError('No changes.')
      else if (typeof diff.patch === 'string') print(diff.patch.replace(/\n$/, ''))
      else process.stdout.write(diff.patch)
    })

  withCommonFlags(program.command('apply <task>'))
    .description('merge a task’s changes into the files of its run’s workspace')
    .option('--all', 'every completed task from this one down')
    .action(async (task: string, { C, json, all }: CommonFlags & { all?: boolean }) => {
      const results = await openBaton(C).apply(task, { all })
      if (json) printJson(results)
      else print(results.map(describeApplied).join('\n'))
      if (results.some(({ status }) => status === 'conflict')) process.exitCode = EXIT.failed
    })

  withCommonFlags(program.command('gc [run]'))
    .description('remove the worktrees, refs and output of ended runs, except work that is not applied')
    .option('--dry-run', 'only say what would go')
    .option('--discard', 'also remove the named run’s work that is not applied')
    .action(async (run: string | undefined, { C, json, dryRun, discard }: CommonFlags & CollectOptions) => {
      const collected = await openBaton(C).gc({ run, dryRun, discard })
      if (json) printJson(collected)
      else print(describeCollected(collected, dryRun ? 'Would remove' : 'Removed'))
    })
}

function describeApplied(result: Applied): string {
  const head = `${result.task} (${result.label}):`
  switch (result.status) {
    case 'applied':
      return [`${head} applied`, ...result.changes.map(({ status, path }) => `  ${status.padEnd(8)} ${path}`)].join(
        '\n',
      )
    case 'nothing-new':
      return `${head} nothing new to apply`
    default:
      return `${head} ${result.status}: ${result.message}`
  }
}

function describeCollected({ folders, refs, kept }: Collected, verb: string): string {
  const removed = [...folders, ...refs].map((each) => `${verb} ${each}`)
  const stays = kept.map(({ id, reason }) => `Kept ${id}: ${reason}`)
  return [...(removed.length ? removed : ['Nothing to remove.']), ...stays].join('\n')
}
