// Scripting several agents at once, and watching the processes that they start.
import { execFileSync } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { toolCall } from '../src/testing/index.ts'

/** An agent is known by the first word of its prompt. */
export const who = (request) => /^\w+/.exec(request.prompt)?.[0]

/** A script from each agent's part: a function of the request, or its replies in order, the last of them repeated. */
export const cast = (parts) => (request) => {
  const part = parts[who(request)] ?? `${who(request)} is done`
  const reply = Array.isArray(part) ? part[Math.min(request.step, part.length - 1)] : part
  return typeof reply === 'function' ? reply(request) : reply
}

export const requestsOf = (w, name) => w.model.requests.filter((request) => who(request) === name)

/** All that an agent had been told by its last request. */
export const heardBy = (w, name) => requestsOf(w, name).at(-1)?.transcript ?? ''

/** The results of an agent's calls, in order. */
export const resultsOf = (w, name) =>
  requestsOf(w, name)
    .at(-1)
    .messages.filter(({ role }) => role === 'tool')
    .map(({ text }) => text)

export const subagent = (prompt, options = {}) => toolCall('subagent', { prompt, ...options })
export const background = (prompt, options = {}) => subagent(prompt, { background: true, ...options })
export const job = (command, options = {}) => toolCall('bash', { command, background: true, ...options })

export const taskOf = async (w, id) => (await w.baton.status(id.split('.')[0])).tasks.find((task) => task.id === id)

/** A `sleep` that can be told from every other process. */
export function sleeper() {
  const command = `sleep 90.${randomInt(1e8, 1e9)}`
  const all = () => execFileSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' }).split('\n')
  return { command, alive: () => all().filter((line) => line.trim() === command).length }
}
