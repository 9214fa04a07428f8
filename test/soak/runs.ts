// The runs of the soak, and the model's part in them. A reply depends on the request alone, so it does not matter how
// often a request is made.
//
// Results travel as <tokens>: an agent answers with its own and all that it was told, so one that is lost or doubled
// anywhere changes the run's result. A command appends a line to NAME.ran, and a file that must exist is NAME.txt.
import { isDeepStrictEqual } from 'node:util'
import { CALL_OUTCOME_UNKNOWN } from '../../src/agent/prompts.ts'
import * as goals from '../../src/goals/roles.cases.ts'
import { toolCall } from '../../src/testing/index.ts'
import { background, job, subagent } from '../cast.ts'

export const tokensIn = (text) => (text.match(/<#[\w-]+>/g) ?? []).sort()
const tokens = (...names) => names.map((name) => `<#${name}>`).sort()

/** A fork's conversation begins where it is told that it is one. Its first message tells an agent from all others. */
export function conversationOf({ messages }) {
  const forked = messages.findLastIndex(({ text }) => text.includes('You are a fork'))
  return messages.slice(Math.max(0, forked))
}

const command = (name) => `echo ran >> ${name}.ran; sleep 0.03; echo made ${name}.ran`
const bash = (name) => toolCall('bash', { command: command(name) })
const write = (name) => toolCall('write', { path: `${name}.txt`, content: name })

/**
 * Makes the calls of the first step that has any left, and then answers. Like a careful model, it repeats a call that
 * was cut off unless that is a command. A step may be a function of the ids of the tasks that it has heard of.
 */
function follow(request, name, steps) {
  const messages = conversationOf(request)
  const told = messages.flatMap(({ role, text }) => (role === 'assistant' ? [] : text)).join('\n')
  const isCutOff = ({ id }) => messages.some(({ callId, text }) => callId === id && text.includes(CALL_OUTCOME_UNKNOWN))
  const made = messages.flatMap(({ calls }) => calls).filter((call) => call.name === 'bash' || !isCutOff(call))
  const idOf = (label) => new RegExp(`Task (\\S+) \\("${label}"\\)`).exec(told)?.[1]
  for (const step of steps) {
    const left = [typeof step === 'function' ? step(idOf) : step].flat().filter((call) => {
      const at = made.findIndex(({ name, input }) => name === call.name && isDeepStrictEqual(input, call.input))
      return at < 0 || !made.splice(at, 1)
    })
    if (left.length) return left
  }
  return [...tokens(name), ...tokensIn(told)].join(' ')
}

const followUp = (id) => [
  toolCall('send_message', { id, message: 'Do <#more>' }),
  toolCall('task_output', { ids: [id], wait: 'all' }),
]

const SCRIPT = `
const work = (name, options) => agent('worker ' + name, options)
const [mapped] = await parallel([
  () => pipeline(['left', 'right'],
    (name) => work(name, { isolation: 'worktree', apply: true }),
    async (answer, name) => answer + (await agent('reader ' + name))),
  () => sh(${JSON.stringify(command('script'))}),
])
return { answers: mapped, goal: await goal('Write it.', { checks: ['test -f goal.txt'], verifiers: 1, plan: false }) }`

const PARTS = {
  lead: () => [
    [job(command('job')), toolCall('bash', { command: 'sleep 9999', service: true })],
    [
      background('reporter far'),
      subagent('worker near'),
      subagent('worker twin', { fork: true }),
      subagent('worker apart', { isolation: 'worktree' }),
    ],
    (idOf) => [toolCall('apply_changes', { id: idOf('worker apart') })],
    (idOf) => [...followUp(idOf('worker near')), ...followUp(idOf('worker apart'))],
    (idOf) => [toolCall('apply_changes', { id: idOf('worker apart') }), bash('lead')],
    toolCall('workflow', { script: `return await parallel([() => agent('reader a'), () => agent('reader b')])` }),
  ],
  worker: (name, { transcript }) => [
    [bash(name), write(name)],
    transcript.includes('<#more>') ? [write(`${name}-more`)] : [],
  ],
  reporter: (name) => [toolCall('report', { message: '<#report>' }), subagent('reader deep'), bash(name)],
  reader: () => [toolCall('read', { path: 'README.md' })],
}

export const script = goals.cast({
  other(request) {
    const [, part, name] = /^(\w+) (\w+)$/m.exec(conversationOf(request)[0].text)
    return follow(request, `${part}-${name}`, PARTS[part](name, request))
  },
  worker: (request) =>
    follow(request, 'goal', [
      [write('goal'), bash('goal')],
      goals.update('complete', { summary: 'It is written.' }),
      write('docs'),
      goals.update('complete', { summary: 'It has docs.' }),
    ]),
  // What it writes must never reach the workspace.
  verifier: (request) =>
    request.step === 0
      ? goals.bash('touch verifier.txt')
      : request.prompt.includes('No docs.')
        ? goals.verdict('pass')
        : goals.verdict('fail', 'No docs.'),
})

const VERIFIED = { summary: 'The closing message.', rounds: 2, verified: true }

/** For each, how to start it, and what it must give: the tokens in its result, its goal's result, agents and files. */
export const RUNS = [
  {
    name: 'team',
    start: ['run', 'lead all'],
    takesMessages: true,
    tokens: tokens(
      ...['lead-all', 'reporter-far', 'report', 'reader-deep', 'worker-twin', 'reader-a', 'reader-b'],
      ...['worker-near', 'worker-apart'].flatMap((name) => [name, name, 'more']),
    ),
    agents: 8,
    files: ['near', 'near-more', 'twin', 'apart', 'apart-more'],
    commands: ['job', 'far', 'near', 'twin', 'apart', 'lead'],
  },
  {
    name: 'flow',
    start: ['workflow', 'flow.js'],
    tokens: tokens('worker-left', 'worker-right', 'reader-left', 'reader-right'),
    goal: VERIFIED,
    agents: 8,
    files: ['left', 'right', 'goal', 'docs'],
    commands: ['left', 'right', 'script', 'goal'],
  },
  {
    name: 'goal',
    start: ['goal', 'Write it.', '--check', 'test -f goal.txt', '--protect', 'README.md', '--verifiers', '1'],
    tokens: [],
    goal: VERIFIED,
    agents: 5,
    files: ['goal', 'docs'],
    commands: ['goal'],
  },
]

export const FILES = { 'flow.js': SCRIPT }
