import { Command, CommanderError } from 'commander'
import { version } from '../kernel/package.ts'
import { chatCommands } from './commands/chat.ts'
import { clusterCommands } from './commands/cluster.ts'
import { controlCommands } from './commands/control.ts'
import { demoCommands } from './commands/demo.ts'
import { doctorCommands } from './commands/doctor.ts'
import { goalCommands } from './commands/goals.ts'
import { inspectCommands } from './commands/inspect.ts'
import { protocolCommands } from './commands/protocols.ts'
import { resumeCommands, runCommands } from './commands/run.ts'
import { setupCommands } from './commands/setup.ts'
import { uiCommands } from './commands/ui.ts'
import { workflowCommands } from './commands/workflows.ts'
import { worktreeCommands } from './commands/worktrees.ts'
import { EXIT } from './exit.ts'
import { print } from './output.ts'

const GROUPS = {
  'Start:': [demoCommands, runCommands, chatCommands, goalCommands, workflowCommands],
  'Look:': [inspectCommands, uiCommands],
  'Steer:': [resumeCommands, controlCommands],
  'Take the changes:': [worktreeCommands],
  'Set up:': [doctorCommands, setupCommands],
  'Serve:': [protocolCommands, clusterCommands],
}

const EXIT_CODES = `
Exit codes: 0 completed, 1 failed or cancelled, 2 refused before anything ran,
3 paused and resumable, 4 a workflow returned but some of its agents failed.`

/** Commander's refusals begin as Baton's own do. Extra arguments nearly always come from a text without its quotes. */
function reworded(refusal: string): string {
  const remedy = refusal.startsWith('error: too many arguments') ? 'Put quotes around a text that has spaces.\n' : ''
  return refusal.replace(/^error:/, 'baton:') + remedy
}

export function createProgram(): Command {
  const program = new Command('baton')
    .description('Long, many-agent work that survives a crash, keeps to one budget and checks that it is done.')
    .option('-V, --version', 'print the version')
    // Not `.version()`, which would have every command look it up.
    .on('option:version', () => {
      print(version())
      throw new CommanderError(EXIT.ok, 'commander.version', '')
    })
    .addHelpText('after', EXIT_CODES)
    .configureOutput({ outputError: (refusal, write) => write(reworded(refusal)) })
    .showHelpAfterError('Add --help to see what is accepted.')
    .exitOverride()
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading)
    for (const register of commands) register(program)
  }
  return program
}
