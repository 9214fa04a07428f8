// A scripted model that plays every role of a goal, and a project with one bug.
import { world } from '../../test/world.ts'
import { toolCall } from '../testing/index.ts'

export const PROJECT = {
  'sum.sh': 'echo $(($1 - $2))\n',
  'test/sum.sh': 'got=$(sh sum.sh 2 3)\n[ "$got" = 5 ] && echo SUM_OK || { echo "WRONG_SUM $got"; exit 1; }\n',
}
export const CHECK = 'sh test/sum.sh'

export const write = (path, content = 'x') => toolCall('write', { path, content })
export const bash = (command) => toolCall('bash', { command })
export const update = (action, more = {}) => toolCall('update_goal', { action, ...more })
export const verdict = (verdict, ...findings) => toolCall('submit_result', { verdict, evidence: 'I ran it.', findings })
export const FIX = write('sum.sh', 'echo $(($1 + $2))\n')
export const CLAIM = update('complete', { summary: 'It adds now.' })

/** The round that a worker is in, and whether it has just been told of it. */
export const roundOf = (request) => Number([...request.transcript.matchAll(/Goal round (\d+)/g)].at(-1)?.[1])
const opensRound = (request) => request.latest.includes('Goal round')

function roleOf(request) {
  const asked = request.schema?.properties ?? {}
  if (asked.verdict) return 'verifier'
  if (asked.criteria) return 'planner'
  if (asked.decision) return 'evaluator'
  if (request.prompt.startsWith('A worker keeps claiming')) return 'strategist'
  if (request.prompt.startsWith('The goal below')) return 'summariser'
  return roundOf(request) ? 'worker' : 'other'
}

const USUAL = {
  worker: () => [FIX, CLAIM],
  verifier: () => verdict('pass'),
  planner: () => toolCall('submit_result', { criteria: ['2 + 3 gives 5'], checklist: ['Find it', 'Fix it'] }),
  evaluator: () => toolCall('submit_result', { decision: 'continue', reason: 'Look at sum.sh.' }),
  strategist: () => 'Try addition.',
  summariser: () => 'The closing message.',
  other: () => 'ok',
}

export const cast = (roles) => (request) => ({ ...USUAL, ...roles })[roleOf(request)](request)

/** One reply for each request, and then plain text. */
export const inOrder =
  (...replies) =>
  () =>
    replies.shift() ?? 'Nothing to add.'

/** A worker that makes one reply in each round, and then ends its turn. */
export const eachRound = (reply) => (request) => (opensRound(request) ? reply(roundOf(request)) : 'The round is over.')

/** Holds a reply back until `open` is called. */
export function gate() {
  let open
  const opened = new Promise((resolve) => (open = resolve))
  return { open, after: (reply) => opened.then(() => reply) }
}

export async function goalWorld(roles = {}, files = {}, options = {}) {
  const w = await world(cast(roles), { ...PROJECT, ...files }, options)
  const start = (more = {}) =>
    w.baton.goal('Make it add.', { id: 'g', checks: [CHECK], plan: false, verifiers: 1, ...more })
  return Object.assign(w, {
    start,
    goal: async (more = {}) => (await start(more)).result,
    asked: (role) => w.model.requests.filter((request) => roleOf(request) === role),
    fact: async (run = 'g') => (await w.baton.goalOf(run).show())?.goal,
    said: async (run = 'g') => (await w.events(run)).flatMap((event) => (event.type === 'said' ? event.text : [])),
  })
}
