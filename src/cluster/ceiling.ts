// What a worker lets a run have. A run's settings come from the database, so they are a request and no more.
import type { Config } from '../config/schema.ts'
import { LIMITS } from '../kernel/limits.ts'
import { narrowest } from '../kernel/scope.ts'
import type { Settings } from '../kernel/settings.ts'
import { fullName, split } from '../models/names.ts'

/** A worker's own settings, from its flags, its environment and its config. */
export interface Machine extends Pick<Settings, 'sandbox' | 'network' | 'model' | 'baseUrl'> {
  config: Config
  env: NodeJS.ProcessEnv
  /** The `acp:COMMAND`s that runs may name. */
  agents: string[]
}

/** A command or a vendor's program could reach the database with these. `assemble` withholds the URL from every run. */
const DATABASE_VARIABLES = ['PGPASSWORD', 'PGPASSFILE']

/** The settings and the environment that a run works with on this machine, and what it is told of the difference. */
export function admit(asked: Settings, machine: Machine, cwd: string) {
  const model = asked.model ?? machine.model
  const providerOf = (name?: string) => name && split(fullName(machine.config, name))?.provider
  // The worker's endpoint and BATON_API_KEY belong together, and to the provider of the worker's own model.
  const isOwn = machine.model ? providerOf(machine.model) === providerOf(model) : machine.baseUrl !== undefined
  const withheld = [...DATABASE_VARIABLES, ...(isOwn ? [] : ['BATON_API_KEY'])]
  const settings: Settings = {
    ...asked,
    cwd,
    model,
    baseUrl: isOwn ? machine.baseUrl : undefined,
    sandbox: narrowest(machine.sandbox, asked.sandbox),
    network: asked.network && (machine.network || machine.sandbox === 'full-access'),
    limits: { ...LIMITS, ...asked.limits, ...machine.config.limits },
  }
  const refused = [
    settings.sandbox !== asked.sandbox && `--sandbox ${asked.sandbox}`,
    settings.network !== asked.network && '--network',
  ].filter(Boolean)
  return {
    settings,
    env: Object.fromEntries(Object.entries(machine.env).filter(([name]) => !withheld.includes(name))),
    warnings: refused.map((flag) => `The run goes on without ${flag}, because its worker was not started with that.`),
  }
}

/** An ACP agent can be any program, and gets the worker's keys and network, so the worker must have allowed it. */
export const allowsAgent = ({ sandbox, agents }: Machine, name: string): boolean =>
  !name.startsWith('acp:') || sandbox === 'full-access' || agents.includes(name)
