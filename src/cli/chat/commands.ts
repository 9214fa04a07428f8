// What a line that begins with a slash does.
import { parseArgs } from 'node:util'
import { BatonError, messageOf, unknown } from '../../kernel/errors.ts'
import { addUsage, NO_USAGE } from '../../kernel/values.ts'
import { compact, plural } from '../../library/words.ts'
import { readArgs } from '../../library/workflows.ts'
import { clip, table } from '../view/fit.ts'
import { goalLines } from '../view/goal.ts'
import { dim, type Line, toned } from '../view/line.ts'
import { spent } from '../view/marks.ts'
import { outline } from '../view/outline.ts'
import { spending } from '../view/summary.ts'
import { treeLines } from '../view/tree.ts'
import type { Conversation } from './conversation.ts'

const TASK_ROWS = 40

interface SlashCommand {
  usage?: string
  description: string
  run(conversation: Conversation, rest: string, width: number): Promise<Line[]>
}

export const COMMANDS: Record<string, SlashCommand> = {
  goal: {
    usage: '[OBJECTIVE | edit TEXT | pause | resume | clear]',
    description: 'set, show or steer a goal',
    run: goal,
  },
  workflow: { usage: '[NAME | FILE [ARGS]]', description: 'start a workflow, or list the saved ones', run: workflow },
  tasks: {
    description: 'show the tasks under this chat',
    async run({ handle }, _, width) {
      const run = await handle.status()
      return run.tasks.length > 1
        ? treeLines(run, outline(run.tasks, TASK_ROWS), { width })
        : said('There are no tasks.')
    },
  },
  cost: { description: 'show what has been spent', run: cost },
  help: { description: 'show this', run: async (_conversation, _rest, width) => help(width) },
  exit: { description: 'leave; work in hand is paused', run: (conversation) => conversation.leave().then(() => []) },
}

/** Carries out a command, or sends anything else to the agent. Gives what there is to show for it. */
export async function enter(conversation: Conversation, text: string, width: number): Promise<Line[]> {
  // A path such as /etc/hosts is no command.
  const [, name, rest = ''] = /^\/([a-z]+)(?:\s+(.*))?$/is.exec(text.trim()) ?? []
  if (name === undefined) return conversation.handle.send(text).then(() => [])
  const [, command] = Object.entries(COMMANDS).find(([each]) => each === name.toLowerCase()) ?? []
  if (command) return command.run(conversation, rest, width)
  throw unknown(
    'command',
    `/${name}`,
    Object.keys(COMMANDS).map((each) => `/${each}`),
  )
}

const said = (text: string): Line[] => [[dim(`  ${text}`)]]

function help(width: number): Line[] {
  const rows = Object.entries(COMMANDS).flatMap(([name, { usage, description }]): Line[][] => [
    [[toned('cyan', `  /${name}`)], [description]],
    ...(usage ? [[[''], [dim(`/${name} ${usage}`)]]] : []),
  ])
  const keys = [
    ['Enter', 'send; while the agent works, the message steers it'],
    ['Ctrl-J', 'a new line'],
    ['Ctrl-C', 'interrupt the turn'],
    ['Ctrl-D', 'leave'],
  ].map(([key = '', effect = '']) => [[`  ${key}`], [effect]])
  return table([...rows, ...keys], [{}]).map((line) => clip(line, width))
}

async function cost({ handle }: Conversation): Promise<Line[]> {
  const run = await handle.status()
  const [own, ...others] = run.tasks
  const { inputTokens, cachedInputTokens, outputTokens } = run.usage
  const delegated = others.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE)
  const rows: Line[][] = [
    [['  in all'], spending(run)],
    [['  tokens'], [`${compact(inputTokens)} in (${compact(cachedInputTokens)} cached), ${compact(outputTokens)} out`]],
  ]
  if (own && others.length)
    rows.push([['  this agent'], [spent(own.usage)]], [[`  ${plural(others.length, 'task')}`], [spent(delegated)]])
  if (run.usage.costUsd === null && inputTokens) rows.push([['  price'], ['not known']])
  return table(rows, [{}])
}

async function workflow({ baton, handle }: Conversation, rest: string, width: number): Promise<Line[]> {
  const [, quoted, bare, args] = /^(?:"([^"]+)"|(\S+))\s*(.+)?$/s.exec(rest) ?? []
  const source = quoted ?? bare
  if (source) return said(`Started ${await baton.addWorkflow(handle.id, source, { args: args && readArgs(args) })}.`)
  const rows = (await baton.workflows()).map(({ name, description = '', problem }) => [
    [`  ${name}`],
    [problem ? toned('red', problem) : dim(description)],
  ])
  return table(rows, [{}]).map((line) => clip(line, width))
}

async function goal({ baton, handle }: Conversation, rest: string, width: number): Promise<Line[]> {
  const current = baton.goalOf(handle.id)
  const [, verb, text = ''] = /^(set|edit)(?:\s+(.*))?$/s.exec(rest) ?? []
  if (rest === '' || rest === 'show') {
    const task = await current.show()
    return task ? goalLines(task, await handle.status(), width) : said('There is no goal. To set one: /goal OBJECTIVE')
  }
  if (rest === 'pause' || rest === 'resume' || rest === 'clear') await current[rest]()
  else if (verb === 'edit') await current.edit(text)
  else await current.set(...parseGoal(verb ? text : rest))
  return []
}

const GOAL_FLAGS = {
  check: { type: 'string', multiple: true },
  protect: { type: 'string', multiple: true },
  verifiers: { type: 'string' },
  'max-rounds': { type: 'string' },
  'budget-tokens': { type: 'string' },
  'no-plan': { type: 'boolean' },
} as const

/** The objective is prose, with whatever quotes and dashes it has. The flags begin at the first one that is known. */
function parseGoal(text: string) {
  const at = text.search(new RegExp(`(^|\\s)--(${Object.keys(GOAL_FLAGS).join('|')})(\\s|=|$)`))
  const words = at < 0 ? [] : (text.slice(at).match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [])
  try {
    const args = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
    const { values } = parseArgs({ args, options: GOAL_FLAGS })
    const { check: checks, protect, verifiers, 'max-rounds': maxRounds, 'budget-tokens': budgetTokens } = values
    const options = { checks, protect, verifiers, maxRounds, budgetTokens, plan: !values['no-plan'] }
    return [at < 0 ? text : text.slice(0, at), options] as const
  } catch (error) {
    throw new BatonError('invalid', `${messageOf(error)}. For example: /goal fix the parser --check "npm test"`)
  }
}
