import type { Command } from 'commander'
import { attend } from '../attend.ts'
import { openBaton } from '../library.ts'
import { orInput, runOptions, type StartFlags, withStartFlags } from '../options.ts'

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
