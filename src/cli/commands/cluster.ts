import { once } from 'node:events'
import type { Command } from 'commander'
import type { ScheduledWork, ScheduleOptions, WorkerOptions } from '../../cluster/types.ts'
import { BatonError } from '../../kernel/errors.ts'
import type { GoalOptions } from '../../library/goals.ts'
import { readArgs } from '../../library/workflows.ts'
import { openBaton } from '../library.ts'
import { type CommonFlags, collect, runOptions, withCommonFlags } from '../options.ts'
import { printError, printJson } from '../output.ts'

type WorkFlags = Omit<GoalOptions, 'checks'> & {
  workflow?: string
  args?: string
  goal?: string
  check?: string[]
  prompt?: string
}
type ScheduleFlags = WorkFlags & ScheduleOptions & CommonFlags

const view = () => import('../view/cluster.ts')

export function clusterCommands(program: Command): void {
  program
    .command('worker')
    .summary('take runs from the cluster’s queue')
    .description('Take runs from the queue in BATON_DATABASE_URL. SIGTERM hands them over to the other workers.')
    .option('--max-runs <n>', 'runs at once (default: 4)')
    .option('--sandbox <mode>', 'the most that a run gets (default: workspace-write)')
    .option('--network', 'let the commands of runs that ask for it use the network')
    .option('--allow-agent <acp:command>', 'let runs name this agent; may be repeated', collect)
    .option('--model <provider/id>', 'for runs that name none')
    .option('--base-url <url>', 'the endpoint of that model’s provider, /v1 included')
    .action(async ({ allowAgent, ...flags }: WorkerOptions & { allowAgent?: string[] }) => {
      // The listeners go with the first signal, so a second kills.
      const heard = new AbortController()
      const signalled = Promise.race(['SIGTERM', 'SIGINT', 'SIGHUP'].map((name) => once(process, name, heard)))
      const worker = await openBaton().worker({ ...flags, allowAgents: allowAgent, log: printError })
      await signalled
      heard.abort()
      await worker.stop()
    })

  withCommonFlags(program.command('workers'))
    .description('list the cluster’s workers and their runs')
    .action(async ({ json }: CommonFlags) => {
      const workers = await openBaton().workers()
      return json ? printJson(workers) : (await view()).showWorkers(workers)
    })

  scheduleCommands(program)
}

function scheduleCommands(program: Command): void {
  const schedule = program.command('schedule').description('have the workers start a run again and again')

  const add = schedule
    .command('add <name>')
    .summary('add a schedule, or replace one')
    .description('Add a schedule, or replace the one of that name. Each run starts from the files as they are now.')
    .requiredOption('--cron <times>', 'such as "0 2 * * *"')
    .option('--timezone <zone>', 'such as Europe/Paris (default: this machine’s)')
    .option('--workflow <file|name>', 'run this script')
    .option('--args <value>', 'with these args')
    .option('--prompt <text>', 'or run one agent')
    .option('--goal <objective>', 'or work on this goal, under the five options that follow')
  for (const option of program.commands.find((each) => each.name() === 'goal')?.options ?? [])
    if (option.long !== '--id' && option.long !== '--detach') add.addOption(option)
  add.action(async (name: string, flags: ScheduleFlags) => {
    const { workflow, args, prompt, goal, check, protect, verifiers, plan, maxRounds, ...options } = flags
    const added = await openBaton(flags.C).addSchedule(name, workOf(flags), runOptions(options))
    return flags.json ? printJson(added) : (await view()).showSchedules([added])
  })

  withCommonFlags(schedule.command('list'))
    .alias('ls')
    .description('list the schedules')
    .action(async ({ json }: CommonFlags) => {
      const schedules = await openBaton().schedules()
      return json ? printJson(schedules) : (await view()).showSchedules(schedules)
    })

  schedule
    .command('remove <name>')
    .description('remove a schedule; the runs that it has started go on')
    .action((name: string) => openBaton().removeSchedule(name))
}

function workOf({
  workflow,
  args,
  prompt,
  goal,
  check,
  protect,
  verifiers,
  plan,
  maxRounds,
}: WorkFlags): ScheduledWork {
  const refuse = (message: string) => new BatonError('invalid', message)
  if ([workflow, prompt, goal].filter((each) => each !== undefined).length !== 1)
    throw refuse('Say what to run, with one of --workflow, --goal and --prompt.')
  if (args !== undefined && workflow === undefined) throw refuse('--args goes with --workflow.')
  if (goal !== undefined) return { goal, checks: check, protect, verifiers, plan, maxRounds }
  if ((check ?? protect ?? verifiers ?? maxRounds) !== undefined || !plan)
    throw refuse('--check, --protect, --verifiers, --no-plan and --max-rounds go with --goal.')
  return workflow === undefined
    ? { prompt: prompt ?? '' }
    : { workflow, args: args === undefined ? undefined : readArgs(args) }
}
