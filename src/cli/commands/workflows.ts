import type { Command } from 'commander'
import { attend } from '../attend.ts'
import { openBaton } from '../library.ts'
import { runOptions, type StartFlags, withResumeFlags } from '../options.ts'

export function workflowCommands(program: Command): void {
  withResumeFlags(program.command('resume'))
    .summary('carry on with a paused or interrupted run')
    .argument('<run>')
    .action(async (run: string, flags: StartFlags) =>
      attend(await openBaton(flags.C).resume(run, runOptions(flags)), flags),
    )
}
