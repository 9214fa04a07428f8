import type { Command } from 'commander'
import { attend, attendScript } from '../attend.ts'
import { openBaton } from '../library.ts'
import { orInput, runOptions, type StartFlags, withResumeFlags, withStartFlags } from '../options.ts'

export function runCommands(program: Command): void {
  withStartFlags(program.command('run'))
    .summary('run one agent')
    .description('Run one agent, which may delegate, start jobs, write workflows and set a goal.')
    .argument('<prompt>', 'what to do; - reads standard input')
    .action(async (prompt: string, flags: StartFlags) => {
      const handle = await openBaton(flags.C).run(await orInput(prompt), runOptions(flags))
      await attend(handle, flags)
    })
}

export function resumeCommands(program: Command): void {
  const resume = program
    .command('resume')
    .summary('carry on with a paused or interrupted run')
    .argument('<run>')
    .option('--script <file|name>', 'go on with an edited workflow, reusing every answer that still holds')
    .option('--retry-failed', 'make a workflow’s failed calls again, even if it has finished')
  withResumeFlags(resume).action(async (run: string, flags: StartFlags) =>
    attendScript(await openBaton(flags.C).resume(run, runOptions(flags)), flags),
  )
}
