// Names and attributes, after OpenTelemetry's conventions for generative AI. What they lack begins with `baton.`.
import type { Attributes } from '@opentelemetry/api'
import type { AgentSpec } from '../agent/spec.ts'
import type { Run } from '../kernel/run.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import type { Json, Usage } from '../kernel/values.ts'
import type { Description } from './protocol.ts'

const PROVIDERS: Record<string, string> = { google: 'gcp.gemini', xai: 'x_ai' }

function operation(name: string, subject: string, attributes: Attributes): Description {
  return { name: `${name} ${subject}`.trim(), attributes: { 'gen_ai.operation.name': name, ...attributes } }
}

function modelAttributes(model: string) {
  const [provider = '', ...id] = model.split('/')
  return { 'gen_ai.provider.name': PROVIDERS[provider] ?? provider, 'gen_ai.request.model': id.join('/') || undefined }
}

export const describeRun = ({ id, record }: Run): Description => ({
  name: `run ${record.kind}`,
  attributes: { 'baton.run.id': id },
})

/** A label is left out, unless it is a workflow's name: by default it is the start of a prompt or of a command. */
export function describeTask(run: Run, { id, kind, label, facts, scope }: TaskRecord): Description {
  const own = { 'baton.run.id': run.id, 'baton.task.id': id, 'baton.task.kind': kind }
  if (kind === 'workflow') return operation('invoke_workflow', label, { ...own, 'gen_ai.workflow.name': label })
  const attributes = { ...own, 'baton.phase': facts.phase }
  if (kind !== 'agent') return { name: kind, attributes }
  const spec = run.scheduler.active(id)?.spec as AgentSpec | undefined
  // An agent that ended before its first commit has already left memory, and its spec with it.
  if (!spec) return operation('invoke_agent', '', attributes)
  const { type, provider } = spec
  const name = facts.goalRole ?? type ?? 'general-purpose'
  // An ACP agent's provider is a command line.
  const model = provider === 'builtin' ? (scope.model ?? run.settings.model) : provider.split(':')[0]
  return operation('invoke_agent', name, {
    ...attributes,
    ...modelAttributes(model ?? provider),
    'gen_ai.agent.name': name,
    'gen_ai.conversation.id': id,
  })
}

export function describeRequest(task: string, model: string, usage?: Usage): Description {
  const named = modelAttributes(model)
  const attributes = { ...named, 'gen_ai.conversation.id': task, ...(usage && usageAttributes(usage)) }
  return { ...operation('chat', named['gen_ai.request.model'] ?? model, attributes), client: true }
}

export function describeCall(tool: string, id?: string, content?: { input: Json; output?: string }): Description {
  return operation('execute_tool', tool, {
    'gen_ai.tool.name': tool,
    'gen_ai.tool.type': 'function',
    'gen_ai.tool.call.id': id,
    'gen_ai.tool.call.arguments': content && JSON.stringify(content.input),
    'gen_ai.tool.call.result': content?.output,
  })
}

/** A run's totals go under `baton`, or a back end that adds up spans would count them twice. */
export const usageAttributes = (usage: Usage, prefix = 'gen_ai'): Attributes => ({
  [`${prefix}.usage.input_tokens`]: usage.inputTokens,
  [`${prefix}.usage.cache_read.input_tokens`]: usage.cachedInputTokens,
  [`${prefix}.usage.output_tokens`]: usage.outputTokens,
  'baton.usage.cost_usd': usage.costUsd ?? undefined,
  'baton.usage.estimated': usage.estimated,
})

/** What an agent was told, and what it answered. */
export function messageAttributes(inputs: string[], answer: Json | undefined, failed: boolean): Attributes {
  const message = (role: string, text: Json) => ({
    role,
    parts: [{ type: 'text', content: typeof text === 'string' ? text : JSON.stringify(text) }],
  })
  const output = { ...message('assistant', answer ?? ''), finish_reason: failed ? 'error' : 'stop' }
  return {
    'gen_ai.input.messages': JSON.stringify(inputs.map((text) => message('user', text))),
    'gen_ai.output.messages': answer === undefined ? undefined : JSON.stringify([output]),
  }
}
