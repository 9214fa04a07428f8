import { isatty } from 'node:tty'
import type { Command } from 'commander'
import type { RunOptions } from '../library/plan.ts'

export interface CommonFlags {
  json?: boolean
  /** `-C` */
  C?: string
}

export type StartFlags = RunOptions & CommonFlags

export const withCommonFlags = (command: Command): Command =>
  command.option('--json', 'print the result as JSON').option('-C <dir>', 'work in this folder')

/** A run's settings. The library checks their values. */
export const withRunFlags = (command: Command): Command =>
  command
    .optionsGroup('Model:')
    .option('--model <provider/id>', 'anthropic, openai, google, deepseek, xai, openrouter, ollama or compat')
    .option('--base-url <url>', 'the provider’s endpoint, /v1 included')
    .option('--context-window <n>', 'in tokens (default: the model’s own, or 128k if that is unknown)')
    .option('--agent <name>', 'builtin, claude-code, codex, acp:COMMAND or an agent type (default: builtin)')
    .optionsGroup('Permissions:')
    .option('--sandbox <mode>', 'read-only, workspace-write or full-access (default: workspace-write)')
    .option('--network', 'let commands use the network')
    .option('--no-network', 'keep commands off the network (the default)')
    .option('--approvals <wait|refuse>', 'what to do when nobody is there to approve (default: refuse)')
    .option('--setup <cmd>', 'a command that prepares each new worktree or worker checkout')
    .optionsGroup('Limits, for the whole run:')
    .option('--budget-usd <n>', 'dollars, or none for no limit (default: 50, where prices are known)')
    .option('--budget-tokens <n>', 'input plus output, such as 500k or 2m')
    .option('--budget-time <duration>', 'working time, such as 45m or 8h')
    .option('--concurrency <n>', 'agents working at once (default: 16)')
    .option('--max-agents <n>', 'agents in all (default: 1000)')
    .option('--max-depth <n>', 'levels of delegation; 0 forbids it (default: 3)')
    .option('--max-steps <n>', 'model replies in one turn (default: 500)')

/** The flags that `resume` shares with the commands that start a run. */
export const withResumeFlags = (command: Command): Command =>
  withRunFlags(withCommonFlags(command).option('--detach', 'print the run’s id and leave it running'))

export const withStartFlags = (command: Command): Command =>
  withResumeFlags(command.option('--id <name>', 'the run’s id: letters, digits, - and _'))

/** The library's options for these flags. A person is attached if they can both see a question and answer it. */
export function runOptions<Flags extends StartFlags>({ json: _, C, ...flags }: Flags) {
  return { ...flags, cwd: C && '.', attended: isatty(0) && isatty(2) && !flags.detach }
}

/** For a flag that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]

/** An argument's text, or for `-` that of standard input. */
export const orInput = async (given: string): Promise<string> =>
  given === '-' ? (await import('node:stream/consumers')).text(process.stdin) : given
