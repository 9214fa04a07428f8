import type { Reason } from '../kernel/values.ts'
import type { Model, ModelMessage } from '../models/types.ts'
import { SUMMARISER } from './prompts.ts'
import type { AgentTask } from './spec.ts'
import { estimateTokens, flatten, replyText, type Transcript } from './transcript.ts'

/** Shares of the window: the latest steps that are kept whole, and the size at which pruning was enough. */
const KEPT = 0.2
const ENOUGH = 0.6
const SUMMARISER_CHARS_PER_TOKEN = 2

/**
 * Makes room: first old results are cut short, and if that is not enough the old steps give way to a summary.
 * `window` is the model's, or after it refused a request the size of that request. Gives the reason if it fails.
 */
export async function compact(
  task: AgentTask,
  transcript: Transcript,
  model: Model,
  window: number,
): Promise<Reason | undefined> {
  const count = oldMessages(transcript.messages, window * KEPT)
  const old = transcript.messages.slice(0, count)
  // A summary of next to nothing would be paid for at every step, and free nothing.
  const worthwhile = old.slice(1).reduce((sum, message) => sum + estimateTokens(message), 0) > window * 0.05
  task.write({ type: 'agent.pruned', count })
  if (transcript.tokens > window * ENOUGH && worthwhile) {
    task.show('summarising its history')
    const text = clip(transcript.messages.slice(0, count), window * SUMMARISER_CHARS_PER_TOKEN)
    const messages: ModelMessage[] = [{ role: 'user', content: [{ type: 'text', text }] }]
    const result = await model.generate({ system: SUMMARISER, messages, tools: [], quiet: true }, task)
    if ('failure' in result) return result.failure
    task.write({ type: 'agent.summarised', count, summary: replyText(result.reply.content) })
  }
  // The last step alone can be too large, if it made many calls.
  if (transcript.tokens >= window) task.write({ type: 'agent.pruned', count: transcript.messages.length })
  return undefined
}

/** How many messages come before the steps that are kept. A step begins with a reply, so a call stays with its result. */
function oldMessages(messages: readonly ModelMessage[], keptTokens: number): number {
  let count = 0
  let tokens = 0
  for (const [index, message] of [...messages.entries()].reverse()) {
    tokens += estimateTokens(message)
    if (message.role !== 'assistant') continue
    if (count && tokens > keptTokens) break
    count = index
  }
  return count
}

function clip(messages: readonly ModelMessage[], chars: number): string {
  const text = messages.map((message) => `## ${message.role}\n${flatten(message)}`).join('\n\n')
  if (text.length <= chars) return text
  // Through a buffer, so that a cut inside a character leaves valid text.
  return Buffer.from(`${text.slice(0, chars / 4)}\n[…]\n${text.slice((-chars * 3) / 4)}`).toString()
}
