import type { Command } from 'commander'
import { plural } from '../../library/words.ts'
import { type DryRun, readArgs, type SavedWorkflow } from '../../library/workflows.ts'
import { attendScript } from '../attend.ts'
import { EXIT } from '../exit.ts'
import { openBaton } from '../library.ts'
import {
  type CommonFlags,
  collect,
  orInput,
  runOptions,
  type StartFlags,
  withCommonFlags,
  withStartFlags,
} from '../options.ts'
import { print, printError, printJson } from '../output.ts'

const SHOWN = 10

export function workflowCommands(program: Command): void {
  const workflow = program
    .command('workflow')
    .summary('run a script that directs many agents')
    .argument('<file|name>', 'a script, or one that `baton workflows` lists; - reads standard input')
    .option('--args <value>', 'the script’s args: JSON if it is an object or an array, else text')
    .option('--dry-run', 'rehearse it with made-up results: no model, no command, no stored run')
  withStartFlags(workflow).action(
    async (file: string, { dryRun, ...flags }: StartFlags & { args?: string; dryRun?: boolean }) => {
      const source = file === '-' ? { script: await orInput(file) } : file
      const options = { ...runOptions(flags), args: flags.args === undefined ? undefined : readArgs(flags.args) }
      if (!dryRun) return attendScript(await openBaton(flags.C).workflow(source, options), flags)
      const report = await openBaton(flags.C).workflow(source, { ...options, dryRun })
      if (report.status === 'failed') process.exitCode = EXIT.failed
      return flags.json ? printJson(report) : showDryRun(report)
    },
  )

  const ralph = program
    .command('ralph')
    .summary('work on an objective with a fresh agent each round')
    .argument('<objective>', 'what to achieve; - reads standard input')
    .option('--check <cmd>', 'a command that must pass before it is done; may be repeated', collect)
    .option('--max-rounds <n>', 'pause after this many; each resume allows as many again (default: 50)')
  withStartFlags(ralph).action(async (given: string, { check, ...flags }: StartFlags & { check?: string[] }) => {
    const objective = await orInput(given)
    await attendScript(await openBaton(flags.C).ralph(objective, { ...runOptions(flags), checks: check }), flags)
  })

  withCommonFlags(program.command('workflows'))
    .description('list the saved workflows')
    .action(async ({ json, C }: CommonFlags) => {
      const saved = await openBaton(C).workflows()
      return json ? printJson(saved) : print(saved.map(describeSaved).join('\n\n'))
    })
}

function describeSaved({ name, file, builtIn, description, whenToUse, problem }: SavedWorkflow): string {
  const lines = [description, whenToUse && `When: ${whenToUse}`, problem && `Cannot be loaded: ${problem}`]
  return [`${name} (${builtIn ? 'built in' : file})`, ...lines.filter(Boolean)].join('\n').replaceAll('\n', '\n  ')
}

function showDryRun({ name, status, reason, agents, phases, commands, questions, goals, warnings }: DryRun): void {
  const section = (title: string, lines: string[], most = SHOWN) => {
    const more = lines.length > most ? [`and ${lines.length - most} more`] : []
    if (lines.length) print([`${title}:`, ...lines.slice(0, most), ...more].join('\n').replaceAll('\n', '\n  '))
  }
  for (const warning of warnings) printError(warning)
  print(`With made-up results, ${name} starts ${plural(agents.total, 'agent')}. Real ones may lead to more or fewer.`)
  section(
    'Phases',
    phases.map((phase) => `${phase.title}: ${plural(phase.agents, 'agent')}`),
    phases.length,
  )
  section('Commands, not run', commands)
  section('Questions', questions)
  section('Goals', goals)
  if (reason) printError(`It then ${status === 'paused' ? 'pauses' : 'fails'}: ${reason.message}`)
}
