import { chooseAgent } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import { type LoadedConfig, loadConfig } from '../config/load.ts'
import { messageOf } from '../kernel/errors.ts'
import { connectionsOf } from '../mcp-client/tools.ts'
import { ask, CLAUDE_CODE, CODEX, type Installable } from '../vendors/program.ts'
import { sandboxState } from '../workspace/index.ts'
import { findOwnProgram } from '../workspace/paths.ts'
import type { Context } from './context.ts'
import { assemble } from './services.ts'
import { newSettings, workspaceAt } from './settings.ts'
import { plural } from './words.ts'

export interface Finding {
  name: string
  /** With a `problem` a plain `baton run` would be refused. A `warning` costs some feature; `absent` is optional. */
  status: 'ok' | 'absent' | 'warning' | 'problem'
  summary: string
  remedy?: string
}

export interface Diagnosis {
  /** There is no problem. */
  ok: boolean
  findings: Finding[]
}

type Result = Omit<Finding, 'name'>

const OLDEST_GIT = '2.34'
const OPENCODE = { title: 'opencode', command: 'opencode', npm: 'opencode-ai' }

const ok = (summary: string): Result => ({ status: 'ok', summary })

export async function diagnose(context: Context): Promise<Diagnosis> {
  const { home, env, options } = context
  const cwd = workspaceAt(context.cwd)
  const model = typeof options.model === 'string' ? options.model : undefined
  const servicesWith = (loaded: LoadedConfig, env: NodeJS.ProcessEnv) =>
    assemble(context, 'doctor', { ...loaded, settings: newSettings(cwd, { model }, loaded.config, env) })

  // With settings that cannot be used, the rest is judged by the defaults.
  let services = servicesWith({ config: {}, trusted: false, warnings: [] }, { ...env, BATON_BASE_URL: undefined })
  const config = await examine('config', async () => {
    const loaded = await loadConfig(home, cwd)
    services = servicesWith(loaded, env)
    if (loaded.warnings.length) return { status: 'warning', ...parted(loaded.warnings.join('\n')) }
    return ok(
      `${Object.keys(loaded.config).join(', ') || 'the defaults'}${loaded.trusted ? '; trusted repository' : ''}`,
    )
  })

  const servers = connectionsOf(services)
  try {
    const findings = await Promise.all([
      examine('node', async () => node()),
      examine('git', () => git(env)),
      examine('store', () => store(context)),
      config,
      examine('model', () => ownModel(services)),
      examine('sandbox', async () => sandbox(env)),
      examine('claude-code', () => vendor(services, CLAUDE_CODE, 'claude-code')),
      examine('codex', () => vendor(services, CODEX, 'codex')),
      examine('opencode', () => vendor(services, OPENCODE, 'acp:opencode acp')),
      ...servers.map((server) =>
        examine(`mcp ${server.name}`, async () => ok(plural((await server.tools()).length, 'tool'))),
      ),
    ])
    return { ok: findings.every(({ status }) => status !== 'problem'), findings }
  } finally {
    await Promise.allSettled(servers.map((server) => server.close()))
    await services.close()
  }
}

async function examine(name: string, look: () => Promise<Result>): Promise<Finding> {
  return { name, ...(await look().catch((error) => ({ status: 'problem' as const, ...parted(messageOf(error)) }))) }
}

/** Baton's messages give the cause in their first sentence, and then the remedy. */
function parted(message: string): Pick<Finding, 'summary' | 'remedy'> {
  const [, summary = message, remedy] = /^(.+?[.?])\s+([A-Z].*)$/s.exec(message) ?? []
  return { summary, remedy }
}

const versionOf = async (file: string, env: NodeJS.ProcessEnv) =>
  /\d+\.\d+\.\d+/.exec(await ask(file, ['--version'], env))?.[0]

const isAtLeast = (version: string, oldest: string) => version.localeCompare(oldest, 'en', { numeric: true }) >= 0

function node(): Result {
  const summary = process.versions.node
  if (isAtLeast(summary, summary.startsWith('20.') ? '20.19' : '22.13')) return ok(summary)
  return { status: 'problem', summary, remedy: 'Install Node 20.19, 22.13 or 24, or a later release of one of them.' }
}

async function git(env: NodeJS.ProcessEnv): Promise<Result> {
  const file = findOwnProgram('git', env)
  const version = file && (await versionOf(file, env))
  if (version && isAtLeast(version, OLDEST_GIT)) return ok(version)
  const remedy = `Install git ${OLDEST_GIT} or later: worktrees and goals need it.`
  return { status: 'warning', summary: version || 'not installed', remedy }
}

async function store({ store, home, env, options }: Context): Promise<Result> {
  const where = options.store ? 'your own' : env.BATON_DATABASE_URL ? 'PostgreSQL' : `SQLite in ${home}`
  return ok(`${where}, ${plural((await (await store()).runs()).length, 'run')}`)
}

function sandbox(env: NodeJS.ProcessEnv): Result {
  const { available, ...state } = sandboxState(env)
  return { status: available ? 'ok' : 'warning', ...state }
}

/** What is wrong with a provider is a problem only if it runs the agents by default. */
async function trying(services: Services, provider: string, look: () => Promise<Result>): Promise<Result> {
  const isDefault = (await chooseAgent(services)).providerName === provider
  const result = await look().catch((error): Result => ({ status: 'warning', ...parted(messageOf(error)) }))
  return isDefault && result.status !== 'ok' ? { ...result, status: 'problem' } : result
}

const ownModel = (services: Services) =>
  trying(services, 'builtin', async () => {
    const { name, priced } = await services.models.get()
    return ok(`${name}; any key that it needs is set, and was not tried${priced ? '' : '; its price is unknown'}`)
  })

const vendor = (services: Services, { command, npm }: Installable, provider: string) =>
  trying(services, provider, async () => {
    const file = findOwnProgram(command, services.env)
    if (!file) return { status: 'absent', summary: 'not installed', remedy: `To use it: npm install -g ${npm}` }
    const version = await versionOf(file, services.env)
    if (!version) return { status: 'warning', summary: `${file} does not run`, remedy: `npm install -g ${npm}` }
    try {
      await (await services.provider(provider)).check?.(services, undefined)
      return ok(`${version} (${file})`)
    } catch (error) {
      return { status: 'warning', ...parted(`${version}; ${messageOf(error)}`) }
    }
  })

export { sandboxState }
