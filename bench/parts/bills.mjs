// What a provider would charge for: the size of requests, how much of them its cache can serve, and repeats.
import { hang, toolCall } from 'baton-agents/testing'
import { sum } from '../harness/measure.mjs'
import { count, heading, percent, size, table, target } from '../harness/report.mjs'
import { stepping } from '../harness/scripts.mjs'
import { BIN, fanOut, inWorld } from '../harness/world.mjs'

const PROTOCOLS = {
  'Chat Completions': 'compat',
  Anthropic: 'anthropic',
  'OpenAI Responses': 'openai',
  Gemini: 'google',
}
const STEPS = 100
const read = toolCall('read', { path: 'src/0/0.txt' })

/** A request in the order in which providers cache it. Where the cache markers are is no part of that. */
function cached({ body }) {
  const parts = [
    body.tools,
    body.system ?? body.instructions ?? body.systemInstruction,
    body.messages ?? body.input ?? body.contents,
  ]
  return JSON.stringify(parts, (key, value) => (key === 'cache_control' ? undefined : value))
}

function commonLength(a, b) {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}

/** The share of the requests after the first that repeats the start of the one before. */
function repeated(requests) {
  const [first, ...rest] = requests.map(cached)
  return sum(rest.map((text, n) => commonLength(text, rest[n - 1] ?? first))) / sum(rest.map(({ length }) => length))
}

const mostly = (share) => target(percent(share), share > 0.95)

heading('What users pay')
await inWorld({}, async (w) => {
  const rows = []
  for (const [Protocol, provider] of Object.entries(PROTOCOLS)) {
    async function requestsOf(args, script) {
      const requests = []
      w.model.script = (request) => requests.push(request) && script(request)
      await w.cli([...args, '--model', `${provider}/scripted`, '--context-window', '1m'])
      return requests
    }
    const siblings = await requestsOf(fanOut(20), () => 'ok')
    const turn = await requestsOf(['run', 'Go.'], stepping(STEPS))
    const fork = toolCall('subagent', { prompt: 'Look further.', fork: true })
    const replies = [...Array(20).fill(read), fork]
    const forking = await requestsOf(['run', 'Go.'], () => replies.shift() ?? 'ok')
    rows.push({
      Protocol,
      'First request, root agent': size(turn[0].bytes),
      'First request, workflow agent': size(siblings[0].bytes),
      'Repeated, between siblings': percent(repeated(siblings)),
      [`Repeated, over ${STEPS} steps`]: mostly(repeated(turn)),
      'Repeated, by a fork at step 20': mostly(repeated(forking.slice(20, 22))),
    })
  }
  table(rows)

  /** Kills the run as a request arrives, resumes it, and counts what a run without a crash would not have sent. */
  async function crash(what, id, args, reply, { needed, atOnce }) {
    let asked = 0
    w.model.script = (request) => (++asked === needed >> 1 ? w.kill() && hang() : reply(request))
    await w.exec([process.execPath, BIN, ...args, '--id', id], { ending: 'SIGKILL' })
    await w.cli(['resume', id])
    const again = asked - needed
    const Target = target(`at most the ${atOnce} in flight`, again <= atOnce)
    return { 'Killed halfway and resumed': what, 'Requests needed': count(needed), 'Sent twice': again, Target }
  }
  table([
    await crash(`One agent of ${STEPS} steps`, 'turn', ['run', 'Go.'], ({ step }) => (step < STEPS ? read : 'ok'), {
      needed: STEPS + 1,
      atOnce: 1,
    }),
    await crash('1,000 agents, 16 at once', 'fan', fanOut(1000), () => 'ok', { needed: 1000, atOnce: 16 }),
  ])
})
