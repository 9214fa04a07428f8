import type { Command } from 'commander'
import { openBaton } from '../library.ts'
import { type CommonFlags, withCommonFlags } from '../options.ts'
import { printJson } from '../output.ts'
import { optimiseLess } from '../tuning.ts'

export interface InspectFlags extends CommonFlags {
  all?: boolean
  watch?: boolean
  follow?: boolean
  full?: boolean
}

export function inspectCommands(program: Command): void {
  withCommonFlags(program.command('ls'))
    .description('list the runs, newest first')
    .option('-a, --all', 'in a terminal, list them all and not only the newest')
    .action(async (flags: InspectFlags) => {
      const show = flags.json ? printJson : (await import('../view/runs.ts')).showRuns
      optimiseLess()
      show(await openBaton(flags.C).list(), flags)
    })

  withCommonFlags(program.command('status <run>'))
    .description('show what is done, what is stuck, what it has cost and what needs you')
    .option('-w, --watch', 'keep showing it until it ends or stops')
    .option('-a, --all', 'show every task, and the whole result')
    .action(async (id: string, flags: InspectFlags) => {
      const baton = openBaton(flags.C)
      if (flags.watch) await (await import('../view/watch.ts')).watch(baton, id, flags)
      const show = flags.json ? printJson : (await import('../view/status.ts')).showStatus
      optimiseLess()
      show(await baton.status(id, { condensed: !flags.json && !flags.all }), flags)
    })

  withCommonFlags(program.command('logs <task>'))
    .summary('show a task’s transcript')
    .description('Show a task’s transcript. A run’s id names its root task. With --json, print one event a line.')
    .option('-f, --follow', 'keep showing it until the task ends or the run stops')
    .option('-a, --all', 'given a run, show all its tasks')
    .option('--full', 'show whole inputs and results, and the model’s reasoning')
    .action(async (task: string, flags: InspectFlags) =>
      (await import('../view/logs.ts')).showLogs(openBaton(flags.C), task, flags),
    )
}
