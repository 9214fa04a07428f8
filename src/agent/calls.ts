import { existsSync } from 'node:fs'
import { BatonError, messageOf, unknown } from '../kernel/errors.ts'
import type { CallResult } from './events.ts'
import { CALL_OUTCOME_UNKNOWN } from './prompts.ts'
import type { Tool, ToolContext, ToolReply } from './tool.ts'
import type { Call } from './transcript.ts'

export type CallContext = Omit<ToolContext, 'key'>

/** Whoever logs the result calls `delivered` in the same tick. */
type Answer = CallResult & Pick<ToolReply, 'delivered'>

/** Runs a reply's calls and logs their results in its order. Calls that change nothing themselves run side by side. */
export async function runCalls(calls: readonly Call[], tools: Map<string, Tool>, context: CallContext): Promise<void> {
  const { task } = context
  for (const group of inGroups(calls, ({ name }) => tools.get(name)?.effect === 'write')) {
    const running = group.map((call) => [call, timedCall(call, tools, context)] as const)
    for (const [call, promised] of running) {
      const answer = await promised
      if (!answer) continue
      const { delivered, ...result } = answer
      task.write({ type: 'agent.result', call: call.id, name: call.name, ...result })
      delivered?.()
    }
    task.attempt.check()
  }
}

/** Splits the calls, in order, into groups that may run side by side. A call that writes is a group of its own. */
function inGroups(calls: readonly Call[], writes: (call: Call) => boolean): Call[][] {
  const groups: Call[][] = []
  for (const call of calls) {
    const last = groups.at(-1)
    if (last?.[0] && !writes(last[0]) && !writes(call)) last.push(call)
    else groups.push([call])
  }
  return groups
}

async function timedCall(call: Call, tools: Map<string, Tool>, context: CallContext): Promise<Answer | undefined> {
  const { id, name: tool, input } = call
  const { task } = context
  const began = performance.now()
  const answer = await attemptCall(call, tools, context)
  const how = {
    ms: performance.now() - began,
    output: answer?.text ?? '',
    error: answer ? answer.error : true,
  } as const
  task.run.observers.emit({ type: 'called', task: task.id, tool, call: id, input, ...how })
  return answer
}

/** Undefined if the call was cut short, and so stays pending. */
async function attemptCall(call: Call, tools: Map<string, Tool>, context: CallContext): Promise<Answer | undefined> {
  const { task, services } = context
  try {
    if (call.begun) throw new BatonError('invalid', CALL_OUTCOME_UNKNOWN)
    const tool = tools.get(call.name)
    if (!tool) throw unknown('tool', call.name, tools.keys())
    if (call.malformed) throw new BatonError('invalid', call.malformed)
    const announce = () => task.write({ type: 'agent.calling', call: call.id })
    return await callTool(tool, call.input, { ...context, key: call.key }, announce)
  } catch (error) {
    return task.attempt.cutShort ? undefined : { text: services.workspace.preview(messageOf(error)), error: true }
  }
}

/** Runs one call under its tool's rules. `announce` logs the intent of a `write`. Throws if the tool does. */
export async function callTool(
  tool: Tool,
  input: Call['input'],
  context: ToolContext,
  announce: () => void,
): Promise<Answer> {
  const { task, services } = context
  const { root } = services.workspace
  // A model would go on paying to find out why every call fails, and `write` would make a hollow copy of the folder.
  if (!existsSync(root)) {
    const message = `The workspace ${root} is gone. Put it back, or if it has moved: baton resume ${task.run.id} -C NEW_FOLDER`
    await task.pause({ code: 'infra', message })
  }
  await tool.authorize?.(input, context)
  const subject = Object.values(input).find((value) => typeof value === 'string') ?? ''
  task.show(`${tool.name} ${subject.slice(0, 200)}`.trim())
  const work = async () => {
    announce()
    await task.run.commit()
    return tool.run(input, context)
  }
  const change = () => services.change(task, work, tool.onlyPath && String(input.path))
  const output = await (tool.effect === 'write' ? task.shield(change) : tool.run(input, context))
  const { text, sized, endsTurn, delivered }: ToolReply = typeof output === 'string' ? { text: output } : output
  return {
    text: (sized ? text : services.workspace.preview(text)) || '[No output]',
    endsTurn: endsTurn || undefined,
    delivered,
  }
}
