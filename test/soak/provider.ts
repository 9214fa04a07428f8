// A provider that fails at random, and keeps a bill on which every response can be told from every other.
import { expect } from 'vitest'
import { Transcript } from '../../src/agent/transcript.ts'
import { cutStream, hang, httpError, resetConnection, silentStream } from '../../src/testing/index.ts'
import { normalise } from '../../src/testing/replies.ts'
import { conversationOf, script } from './runs.ts'

const FAULTS = ['cut', 'cut', 'empty', 'reset', 429, 500, 529]
/** Nothing ends these but a timeout of minutes, so they go only to a process that is about to be killed. */
const STALLS = ['hang', 'silent']

/**
 * `life` is one process of Baton: `{ doomed, killed, asked() }`. It is found by its key, since a request can arrive
 * after its sender has died.
 */
export function provider(random, lives) {
  const bill = []

  function respond(request) {
    const life = lives.get(request.headers.authorization.replace('Bearer ', ''))
    life.asked()
    const agent = conversationOf(request)[0].text
    // Enough empty replies in a row rightly fail an agent.
    const mayFail =
      bill
        .filter((line) => line.agent === agent)
        .slice(-2)
        .filter(({ kind }) => kind !== 'whole').length < 2
    const kind = mayFail && random.chance(0.25) ? random.pick(life.doomed ? [...FAULTS, ...STALLS] : FAULTS) : 'whole'
    // The number of output tokens is the line's number, whether it is reported or estimated at four characters each.
    const number = bill.length + 1
    const usage = { inputTokens: 1000 + number, cachedInputTokens: 500, outputTokens: number }
    bill.push({ number, kind, life, agent, request, usage })
    if (kind === 'whole') return { ...normalise(script(request)), usage, chunks: random.pick([1, 5]) }
    if (kind === 'empty') return { usage }
    if (kind === 'cut') return cutStream('half'.repeat(number))
    if (kind === 'silent') return silentStream('Half of a')
    if (kind === 'hang') return hang()
    return kind === 'reset' ? resetConnection() : httpError(kind, { headers: { 'retry-after-ms': '20' } })
  }

  return { bill, respond }
}

/** Matches a run's ledger with its bill line by line, and gives the lines that were in flight at a kill. */
export function reconcile(bill, events, total) {
  const charged = bill.filter(({ kind }) => ['whole', 'empty', 'cut'].includes(kind))
  const entries = events.filter(({ type }) => type === 'spent')
  const owed = entries.map((entry) => {
    const line = charged.find(({ number }) => number === entry.usage.outputTokens)
    expect(line, `the provider's line for ${JSON.stringify(entry)}`).toBeDefined()
    const usage = line.kind === 'cut' ? estimateOf(line, entry, events) : line.usage
    expect(entry.usage).toEqual({ ...usage, costUsd: null })
    return { line, usage }
  })
  const paid = new Set(owed.map(({ line }) => line))
  expect(paid.size, 'each line is in the ledger once').toBe(entries.length)
  for (const key of ['inputTokens', 'cachedInputTokens', 'outputTokens'])
    expect(total[key], key).toBe(owed.reduce((sum, { usage }) => sum + usage[key], 0))

  // An agent commits before it asks again, so only its last request to a process that was killed can be missing.
  const inFlight = charged.filter((line) => !paid.has(line))
  const wasLast = (line) => line === bill.findLast(({ life, agent }) => life === line.life && agent === line.agent)
  expect(inFlight.filter((line) => !line.life.killed || !wasLast(line)).map(describe), 'not in the ledger').toEqual([])

  const replies = [...paid].filter(({ kind }) => kind === 'whole')
  expect(events.filter(({ type }) => type === 'agent.reply').length, 'replies kept').toBe(replies.length)
  const isRepeat = ({ number, agent, request }) =>
    replies.some((kept) => kept.number < number && kept.agent === agent && kept.request.step === request.step)
  expect(bill.filter(isRepeat).map(describe), 'asked for again, though committed').toEqual([])
  return inFlight
}

const describe = ({ number, kind, agent, request }) => `${number}: ${kind}, step ${request.step} of ${agent.slice(-60)}`

/** A cut reply reports nothing. It is charged a token for each four characters of the request, and of what came. */
function estimateOf({ number, request }, { task, n }, events) {
  const log = events.filter((event) => event.task === task).slice(0, n)
  const transcript = new Transcript(log, log[0].spec.fork?.messages)
  for (const event of log) transcript.apply(event)
  const tools = request.body.tools?.map(({ function: { parameters, ...tool } }) => ({
    ...tool,
    inputSchema: parameters,
  }))
  const { length } = JSON.stringify({ system: request.system, tools: tools ?? [], messages: transcript.messages })
  return { inputTokens: Math.ceil(length / 4), cachedInputTokens: 0, outputTokens: number, estimated: true }
}
