import { agents } from '../agent/index.ts'
import type { Provider } from '../agent/provider.ts'
import type { Family, FamilyFactory, Services } from '../agent/services.ts'
import type { Tool } from '../agent/tool.ts'
import { goals } from '../goals/index.ts'
import { jobs } from '../jobs/index.ts'
import { BatonError, unknown } from '../kernel/errors.ts'
import { mcpClient } from '../mcp-client/index.ts'
import { createModels } from '../models/index.ts'
import { KEY_VARIABLES } from '../models/keys.ts'
import { subagents } from '../subagents/index.ts'
import { vendors } from '../vendors/index.ts'
import { workflows } from '../workflows/index.ts'
import { createWorkspace } from '../workspace/index.ts'
import type { WorkspaceOptions } from '../workspace/site.ts'
import type { Context } from './context.ts'
import type { Plan } from './plan.ts'

/** Their order is the order of the tools that models see. */
const FAMILIES = [agents, subagents, jobs, workflows, goals, vendors, mcpClient]

/** The logins to the store and to the collector of traces. No part of a run needs them, so none can hand them on. */
const OWN_LOGINS = /^(BATON_DATABASE_URL|OTEL_EXPORTER_OTLP_(\w+_)?(HEADERS|CLIENT_KEY))$/

export interface Assembly extends Services {
  /** What the config asked for and was not given. */
  warnings: string[]
  close(): Promise<void>
}

/** Wires one run's parts together. It starts nothing. */
export function assemble(
  { home, env: whole, options }: Context,
  run: string,
  { settings, config, trusted, warnings }: Plan,
  { more = [], ...site }: { more?: FamilyFactory[] } & Pick<WorkspaceOptions, 'folder' | 'sealed'> = {},
): Assembly {
  const env = Object.fromEntries(Object.entries(whole).filter(([name]) => !OWN_LOGINS.test(name)))
  const model = typeof options.model === 'object' ? options.model : undefined
  const made = new Map<string, Provider | Promise<Provider>>()
  const closing = new AbortController()
  let tools: Promise<Tool[]> | undefined
  const makerOf = (name: string) => makers.get(name) ?? makers.get(name.slice(0, name.indexOf(':') + 1))

  const services: Assembly = {
    run,
    home,
    env,
    settings,
    config,
    trusted,
    warnings,
    models: createModels({ settings, config, env, model }),
    workspace: createWorkspace({ settings, home, run, env, secrets: KEY_VARIABLES, ...site }),
    closed: closing.signal,
    kinds: {},
    tools: () => (tools ??= toolsOf(families)),
    addedTools: ['mcp__*', ...(options.tools ?? []).map(({ name }) => name)],
    hasProvider: (name) => makerOf(name) !== undefined,
    get providerNames() {
      return [...makers.keys()].map((name) => name.replace(/:$/, ':COMMAND'))
    },
    async provider(name) {
      const provider = made.get(name) ?? makerOf(name)?.(name)
      if (!provider) throw unknown('provider', name, services.providerNames)
      made.set(name, provider)
      return provider
    },
    change: (task, work, file, into) =>
      families.reduceRight(
        (inner, { aroundChange }) => (aroundChange ? () => aroundChange(task, inner, file, into) : inner),
        work,
      )(),
    async close() {
      await Promise.allSettled(families.map((family) => family.close?.()))
      closing.abort()
      await services.workspace.close()
    },
  }

  const callers: Family = {
    tools: () => options.tools ?? [],
    providers: Object.fromEntries((options.providers ?? []).map((provider) => [provider.name, () => provider])),
  }
  const families = [...[...FAMILIES, ...more].map((family) => family(services)), callers]
  const makers = new Map(families.flatMap(({ providers = {} }) => Object.entries(providers)))
  Object.assign(services.kinds, ...families.map(({ kinds }) => kinds))
  return services
}

/** Closes the services if `use` throws. Otherwise they belong to whoever `use` has handed them to. */
export async function closingOnError<T>(services: Assembly, use: () => Promise<T>): Promise<T> {
  try {
    return await use()
  } catch (error) {
    await services.close()
    throw error
  }
}

async function toolsOf(families: Family[]): Promise<Tool[]> {
  const tools = (await Promise.all(families.map((family) => family.tools?.() ?? []))).flat()
  const twice = tools.find(({ name }, index) => tools.findIndex((other) => other.name === name) < index)
  if (twice) throw new BatonError('invalid', `Two tools are named ${twice.name}. Rename yours.`)
  return tools
}
