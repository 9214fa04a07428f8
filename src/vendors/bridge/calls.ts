import { isDeepStrictEqual } from 'node:util'
import * as z from 'zod'
import { callTool } from '../../agent/calls.ts'
import type { CallResult } from '../../agent/events.ts'
import type { Turn } from '../../agent/provider.ts'
import { BASE_TOOLS } from '../../agent/spec.ts'
import { defineTool, type Tool } from '../../agent/tool.ts'
import { bash } from '../../agent/tools/bash.ts'
import { allowedTools } from '../../agent/toolset.ts'
import { messageOf, unknown } from '../../kernel/errors.ts'
import type { Event } from '../../kernel/events.ts'
import type { Json } from '../../kernel/values.ts'
import { END_TURN } from '../prompts.ts'
import type { SessionState } from '../state.ts'

/** A vendor's own commands end with its turn. This gives it `bash` with `background`, which does not. */
const startJob = defineTool({
  name: 'start_job',
  description: 'Run a long command in the background. Returns a task id, and you are told when it ends.',
  input: z.object({ command: z.string().min(1) }),
  authorize: async (input, context) => bash.authorize?.(input, context),
  run: (input, context) => bash.run({ ...input, background: true }, context),
})

/** Divides a task's tools into those that a vendor has its own of, and those that Baton serves to it. */
export async function toolsFor({ task, services, schema }: Turn): Promise<{ baseTools: string[]; served: Tool[] }> {
  const allowed = await allowedTools(task, services, schema)
  const has = (name: string) => allowed.some((tool) => tool.name === name)
  const served = allowed.filter(({ name }) => !BASE_TOOLS.includes(name))
  if (has('bash') && has('task_output')) served.push(startJob)
  return { baseTools: BASE_TOOLS.filter(has), served }
}

/** Runs the calls that one start of a vendor's program makes of Baton's tools, as its task and no other. */
export class Calls {
  readonly tools: Tool[]
  readonly #turn: Turn
  readonly #state: SessionState
  /** Aborts when the program is to be stopped. */
  readonly #signal: AbortSignal
  /** Calls that were cut off. One that is repeated takes the same key, and so finds the child that it started. */
  readonly #cutOff: Set<Event<'vendor.call'>>
  /** The keys of the calls that are running, and of those among them that have begun to change something. */
  readonly #running = new Set<string>()
  readonly #writing = new Set<string>()
  /** A call was left unanswered because of a pause, so the vendor still waits for it. */
  #withheld = false

  constructor(turn: Turn, state: SessionState, tools: Tool[], signal: AbortSignal) {
    this.tools = tools
    this.#turn = turn
    this.#state = state
    this.#signal = signal
    this.#cutOff = new Set(state.unanswered.values())
  }

  get active(): boolean {
    return this.#running.size > 0 || this.#withheld
  }

  /** The vendor waits for a call, and no call is changing anything, so it can be stopped at no loss. */
  get waiting(): boolean {
    return this.active && !this.#writing.size
  }

  /** Undefined if the vendor is about to be stopped: any answer would only set it spending again. */
  async run(name: string, input: Record<string, Json>, cancelled: AbortSignal): Promise<CallResult | undefined> {
    if (this.#state.turn.stopped) return { text: END_TURN, error: true }
    const { task } = this.#turn
    try {
      this.#signal.throwIfAborted()
      const result = await this.#logged(name, input, AbortSignal.any([this.#signal, cancelled]))
      // A call that waits for a child gives up the task's slot. It is taken back only once no call is left waiting.
      if (!this.#running.size) await task.takeSlot()
      await task.commit()
      return result.endsTurn ? { text: `${result.text} ${END_TURN}` } : result
    } catch {
      this.#withheld ||= task.attempt.cutShort
      return undefined
    }
  }

  async #logged(name: string, input: Record<string, Json>, signal: AbortSignal): Promise<CallResult> {
    const { task, services, place } = this.#turn
    const { key } = this.#begin(name, input)
    const attempt = async () =>
      callTool(this.#find(name), input, { task, services, place, key, signal }, () => this.#writing.add(key))
    this.#running.add(key)
    const { delivered, ...result } = await attempt()
      .catch((error): Awaited<ReturnType<typeof attempt>> => {
        task.attempt.check()
        return { text: services.workspace.preview(messageOf(error)), error: true }
      })
      .finally(() => {
        this.#running.delete(key)
        this.#writing.delete(key)
      })
    // A result that the vendor never hears is not delivered, so a child's ending still arrives as a notice.
    signal.throwIfAborted()
    task.write({ type: 'vendor.result', key, error: result.error && result.text, endsTurn: result.endsTurn })
    delivered?.()
    return result
  }

  #find(name: string): Tool {
    const names = this.tools.map((tool) => tool.name)
    const tool = this.tools[names.indexOf(name)]
    if (!tool) throw unknown('tool', name, names)
    return tool
  }

  #begin(name: string, input: Record<string, Json>): Event<'vendor.call'> {
    const { task } = this.#turn
    const earlier = [...this.#cutOff].find((call) => call.name === name && isDeepStrictEqual(call.input, input))
    if (earlier) this.#cutOff.delete(earlier)
    return earlier ?? task.write({ type: 'vendor.call', key: `call.${task.log.length}`, name, input })
  }
}
