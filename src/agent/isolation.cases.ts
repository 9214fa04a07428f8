import fs from 'node:fs'
import path from 'node:path'
import { toolCall } from '../testing/index.ts'

export const isolated = (prompt, more) => toolCall('subagent', { prompt, isolation: 'worktree', ...more })
export const bash = (command) => toolCall('bash', { command })

/** A script from each agent's replies in order, by its prompt. A prompt that begins with `$ ` is a command to run. */
export const steps = (byPrompt) => (q) => {
  const reply = (q.prompt.startsWith('$ ') ? [bash(q.prompt.slice(2))] : byPrompt[q.prompt])[q.step] ?? 'done'
  return typeof reply === 'function' ? reply(q) : reply
}

export const taskOf = async (w, id) => (await w.baton.status(id.split('.')[0])).tasks.find((task) => task.id === id)

/** The folders of a run's worktrees. */
export function trees(w, run = 'r') {
  const folder = path.join(w.home, 'trees', run)
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : []
  return names.filter((name) => !name.endsWith('.index')).map((name) => path.join(folder, name))
}

/** What the agent with this prompt was told before its reply of that number. */
export const told = (w, prompt, step) => w.model.requests.findLast((q) => q.prompt === prompt && q.step === step).latest
