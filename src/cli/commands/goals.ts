import type { Command } from 'commander'
import type { GoalOptions } from '../../library/goals.ts'
import { attend } from '../attend.ts'
import { openBaton } from '../library.ts'
import { collect, orInput, runOptions, type StartFlags, withStartFlags } from '../options.ts'

type GoalFlags = StartFlags & Omit<GoalOptions, 'checks'> & { check?: string[] }

export function goalCommands(program: Command): void {
  const command = program
    .command('goal')
    .summary('work in one conversation until it is verified')
    .description('Work round after round, until the checks pass when Baton runs them and independent verifiers agree.')
    .argument('<objective>', 'what must hold at the end; - reads standard input')
    .option('--check <cmd>', 'a command that must exit with 0; may be repeated', collect)
    .option('--protect <glob>', 'files that must stay as they are, in quotes; may be repeated', collect)
    .option('--verifiers <n>', 'agents that judge each claim (default: 3)')
    .option('--no-plan', 'start without acceptance criteria and a checklist')
    .option('--max-rounds <n>', 'pause after this many rounds (default: 50)')
  withStartFlags(command).action(async (objective: string, { check: checks, ...flags }: GoalFlags) => {
    const wanted = await orInput(objective)
    await attend(await openBaton(flags.C).goal(wanted, { ...runOptions(flags), checks }), flags)
  })
}
