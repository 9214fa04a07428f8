import { world } from '../../test/world.ts'
import { toolCall } from '../testing/index.ts'

/** Answers with the prompt, except that "write NAME TEXT" and "run COMMAND" do that first. */
export function obey({ prompt, step }) {
  const [verb, path, ...rest] = prompt.split(' ')
  if (!step && verb === 'write') return toolCall('write', { path, content: rest.join(' ') })
  if (!step && verb === 'run') return toolCall('bash', { command: prompt.slice(4) })
  return prompt
}

export const submit = (value) => toolCall('submit_result', value)

/** A world in which scripts are given as text, and run under the id `r` unless they are given another. */
export async function stage(script = obey, files = {}, options = {}) {
  const w = await world(script, files, options)
  let seen = 0
  return Object.assign(w, {
    begin: (text, more) => w.baton.workflow({ script: text }, { id: 'r', ...more }),
    flow: async (text, more) => (await w.begin(text, more)).result,
    edit: (text, more) => w.resume('r', { script: { script: text }, ...more }),
    /** The prompts of the agents that have begun since this was last called. */
    asked() {
      const fresh = w.model.requests.slice(seen)
      seen += fresh.length
      return fresh.filter(({ step }) => !step).map(({ prompt }) => prompt)
    },
    said: async (id = 'r') =>
      (await w.events(id, { task: id })).filter(({ type }) => type === 'said').map(({ text }) => text),
    children: async (id = 'r') => (await w.baton.status(id)).tasks.slice(1),
  })
}
