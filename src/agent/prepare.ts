import { statSync } from 'node:fs'
import path from 'node:path'
import { BatonError } from '../kernel/errors.ts'
import type { Facts } from '../kernel/events.ts'
import type { Blueprint } from '../kernel/kind.ts'
import { type Effort, narrowest, type SandboxMode, type Scope } from '../kernel/scope.ts'
import type { Task, Voice } from '../kernel/task.ts'
import type { JsonSchema } from '../kernel/values.ts'
import { type Definition, findDefinition } from './definitions/index.ts'
import { forkRole } from './prompts.ts'
import type { Capabilities, Provider } from './provider.ts'
import { checkSchema } from './schema.ts'
import type { Services } from './services.ts'
import type { AgentSpec, History } from './spec.ts'
import { listed } from './toolset.ts'

export interface AgentRequest {
  /** Absent only for a chat, which waits for the person's first message. */
  prompt?: string
  label?: string
  schema?: JsonSchema
  /** A definition's name. */
  type?: string
  model?: string
  /** The user wrote `model`, so it may be another provider's. */
  anyProvider?: boolean
  effort?: Effort
  cwd?: string
  isolation?: 'worktree'
  apply?: boolean
  fork?: History
  /** The tools that its role has, such as `BASE_TOOLS`. A provider with tools of its own need not match them. */
  role?: string[]
  /** A restriction, which only a provider that can enforce it may take. */
  tools?: string[]
  withoutTools?: string[]
  sandbox?: SandboxMode
  /** A private folder that the caller has made. */
  tree?: string
  /** Leaves the project's instructions out of its system prompt. */
  guides?: false
  facts?: Facts
}

/** Refuses all that can be refused about an agent, and otherwise gives its blueprint. */
export async function prepareAgent(
  services: Services,
  request: AgentRequest,
  parent?: Task,
): Promise<Blueprint<AgentSpec>> {
  const { prompt, schema, fork } = request
  if (prompt?.trim() === '') throw new BatonError('invalid', 'The prompt is empty. Say what the agent is to do.')
  if (schema) await checkSchema(schema)

  const { definition, providerName } = await chooseAgent(services, request.type, parent)
  const provider = await services.provider(providerName)
  const restriction = intersect(request.tools, definition?.tools)
  const { persona, disallowedTools = [] } = definition ?? {}
  demand(provider, { schema, fork, persona, toolFilter: restriction ?? definition?.disallowedTools })

  const scope = scopeOf(services, request, definition, parent)
  const model = await modelOf(services, provider, request, definition, parent)
  if (!provider.ownModels) scope.model = model
  await provider.check?.(services, model)
  if (services.settings.needsPrice) await billingOf(services, provider, model)
  const isolated = Boolean(request.isolation ?? definition?.isolation)
  if (request.apply && !isolated) throw new BatonError('invalid', '`apply` needs `isolation: "worktree"`.')
  if (isolated && request.cwd) throw new BatonError('invalid', '`cwd` and `isolation` exclude each other. Give one.')
  const planned = isolated
    ? await (await import('./isolation.ts')).planWorktree(services, parent?.scope ?? {})
    : undefined
  if (planned) scope.tree = planned.tree

  const withoutTools = [...(request.withoutTools ?? []), ...disallowedTools]
  const spec: AgentSpec = {
    provider: providerName,
    model: provider.ownModels && model,
    type: definition?.name,
    persona,
    tools: intersect(intersect(request.role, definition?.role), restriction),
    withoutTools: withoutTools.length ? withoutTools : undefined,
    maxSteps: definition?.maxTurns,
    guides: request.guides,
    fork,
    worktree: isolated ? { apply: request.apply ?? false } : undefined,
  }
  const text = fork && prompt ? forkRole(prompt, persona, isolated, request.cwd) : prompt
  const input = text === undefined ? undefined : ({ text, delivery: 'turn', schema } as const)
  const facts = planned ? { ...request.facts, ...planned.facts } : request.facts
  return { kind: 'agent', label: labelOf(request.label || prompt || 'chat'), spec, scope, facts, input }
}

/** Who pays for an agent. Refuses one that would escape a budget that a person gave in dollars. */
export async function billingOf(services: Services, provider: Provider, model?: string) {
  const billing = (await provider.billing?.(services, model)) ?? { payer: provider.name, priced: false }
  if (billing.priced || !services.settings.needsPrice) return billing
  throw new BatonError(
    'invalid',
    `--budget-usd cannot be enforced, because the price of ${billing.payer} is not known. Give its price under \`models\` in config.json, or use --budget-usd none with --budget-tokens.`,
  )
}

/** Spawns an agent within the run's caps. They are checked here, in the same tick, so that no two calls share a place. */
export function spawnAgent(
  parent: Task,
  key: string,
  blueprint: Blueprint,
  options: { delegated?: boolean; voice?: Voice } = {},
): string {
  const { settings, record } = parent.run
  if (!parent.child(key)) {
    if (options.delegated && parent.record.depth >= settings.maxDepth)
      throw new BatonError(
        'limit',
        `Delegation is limited to a depth of ${settings.maxDepth} (--max-depth). Do this work yourself.`,
      )
    if ((record.tallies.agent?.total ?? 0) >= settings.maxAgents)
      throw new BatonError(
        'limit',
        `The run has reached its limit of ${settings.maxAgents} agents. A person can raise it with --max-agents.`,
      )
  }
  return parent.spawn(key, blueprint, options)
}

/** The first line of a text, short enough for a list. */
export function labelOf(text: string): string {
  const line = [...(/\S.{0,120}/.exec(text)?.[0] ?? '').trimEnd()]
  return line.length > 60 ? `${line.slice(0, 59).join('')}…` : line.join('')
}

/** `--agent` names a provider or a definition. A definition shapes the run's own agents, not those they delegate to. */
export async function chooseAgent(services: Services, type?: string, parent?: Task) {
  const { agent } = services.settings
  const base = services.hasProvider(agent) ? undefined : await findDefinition(services, agent, services.providerNames)
  const definition = type ? await findDefinition(services, type) : parent?.record.kind === 'agent' ? undefined : base
  return { definition, providerName: definition?.provider ?? (base ? (base.provider ?? 'builtin') : agent) }
}

/** The model that was asked for, or else the parent's. Undefined stands for the run's, or the provider's default. */
async function modelOf(
  services: Services,
  provider: Provider,
  request: AgentRequest,
  definition?: Definition,
  parent?: Task,
) {
  const name = request.model ?? definition?.model
  if (provider.ownModels) {
    const above = parent?.record.kind === 'agent' ? (parent.spec as AgentSpec) : undefined
    return name ?? (above?.provider === provider.name ? above.model : undefined)
  }
  const inherited = parent?.scope.model
  if (name === undefined || name.toLowerCase() === 'inherit') return inherited
  const anyProvider = request.model ? request.anyProvider : !definition?.untrusted
  // A child that names the run's model must not fall back on its parent's other one.
  return (await services.models.resolve(name, { anyProvider })) ?? (inherited && (await services.models.get()).name)
}

function scopeOf(services: Services, request: AgentRequest, definition?: Definition, parent?: Task) {
  const { tree, cwd } = request
  const scope: Scope = {
    tree,
    effort: request.effort ?? definition?.effort,
    sandbox: request.sandbox ? narrowest(request.sandbox, definition?.sandbox) : definition?.sandbox,
  }
  if (cwd) scope.cwd = folderIn(services, parent?.scope ?? {}, cwd)
  return scope
}

function folderIn({ workspace }: Services, scope: Scope, cwd: string): string {
  const place = workspace.at(scope)
  const folder = place.resolve(cwd, 'read')
  const relative = path.relative(place.root, folder)
  if (relative.split(path.sep)[0] === '..' || !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new BatonError('not-found', `${JSON.stringify(cwd)} is not a folder in the workspace.`)
  return relative || '.'
}

function demand({ name, capabilities }: Provider, needs: Partial<Record<keyof Capabilities, unknown>>): void {
  const all = Object.keys(capabilities) as (keyof Capabilities)[]
  const missing = all.filter((each) => needs[each] && !capabilities[each])
  if (!missing.length) return
  const has = all.filter((each) => capabilities[each]).join(', ') || 'none of them'
  throw new BatonError('unsupported', `Agents on ${name} do not support: ${missing.join(', ')}. They support: ${has}.`)
}

const intersect = (a: string[] | undefined, b: string[] | undefined) =>
  a && b ? [...new Set([...a.filter((name) => listed(b, name)), ...b.filter((name) => listed(a, name))])] : (a ?? b)
