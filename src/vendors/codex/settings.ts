// An exchange as Codex's flags, settings and environment.
import { shellWord } from '../../util/shell.ts'
import { upFrom } from '../../workspace/paths.ts'
import { gitVariables } from '../../workspace/sandbox/environment.ts'
import { fencesOf, keysOf, writableCaches } from '../permissions.ts'
import type { Invocation } from '../program.ts'
import { withGuides } from '../prompts.ts'
import { BRIDGE_NAME, type Exchange, LONGEST_CALL_MS, TOKEN_VARIABLE } from '../vendor.ts'
import { asFlags, ownServers, type Settings } from './config.ts'
import { confinement } from './permissions.ts'

export async function invocationOf(exchange: Exchange): Promise<Invocation> {
  const { task, place, services, session, model, trusted } = exchange
  const fences = fencesOf(exchange)
  const settings = asFlags({
    approval_policy: 'never',
    developer_instructions: withGuides(exchange),
    model,
    model_reasoning_effort: task.scope.effort,
    // Its own delegation would slip past the ledger, and its own goals have a tool of the same name as Baton's.
    'agents.enabled': false,
    'features.goals': false,
    // Keeps each variable with KEY, SECRET or TOKEN in its name from its commands.
    'shell_environment_policy.ignore_default_excludes': false,
    projects: trusted ? undefined : distrust([place.cwd, services.settings.cwd]),
    ...(await serversOf(exchange)),
    ...(fences && confinement(exchange, fences)),
  })
  // One of its rules that allows a command also takes that command out of the sandbox.
  const sandbox = fences ? '--ignore-rules' : '--sandbox=danger-full-access'
  const resume = session ? ['resume', session] : []
  const git = { ...services.env, ...(fences && gitVariables(services.env)) }
  return {
    args: ['exec', '--json', '--skip-git-repo-check', sandbox, ...settings, ...resume, '-'],
    env: { ...keysOf(services), ...(fences && writableCaches(fences)), ...inOneVariable(git) },
  }
}

/** Baton's tools are its only ones from outside. Its own would run beyond the ceiling, and one may be `baton mcp`. */
async function serversOf({ services, bridge }: Exchange): Promise<Settings> {
  const own = await ownServers(services.env)
  return {
    // Codex has no one switch for all of the user's servers.
    mcp_servers: own.length ? Object.fromEntries(own.map((name) => [name, { enabled: false }])) : undefined,
    // These bring servers that the config does not list.
    'features.apps': false,
    'features.plugins': false,
    [`mcp_servers.${BRIDGE_NAME}`]: bridge && {
      url: bridge.url,
      bearer_token_env_var: TOKEN_VARIABLE,
      required: true,
      // Otherwise the model would have to search for them.
      omit_tools_from: ['deferred'],
      default_tools_approval_mode: 'approve',
      tool_timeout_sec: LONGEST_CALL_MS / 1000,
    },
  }
}

/** The user may have told Codex to trust any folder on the way up. */
const distrust = (folders: string[]) =>
  Object.fromEntries(
    folders.flatMap((folder) => [...upFrom(folder)]).map((each) => [each, { trust_level: 'untrusted' }]),
  )

/** Git's settings in their other form. Commands would lose each `GIT_CONFIG_KEY_n`, and without those git fails. */
function inOneVariable(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const quoted = (name: string) => shellWord(env[name] ?? '')
  const length = Number(env.GIT_CONFIG_COUNT) || 0
  const pairs = Array.from({ length }, (_, n) => `${quoted(`GIT_CONFIG_KEY_${n}`)}=${quoted(`GIT_CONFIG_VALUE_${n}`)}`)
  const parameters = [...pairs, env.GIT_CONFIG_PARAMETERS].filter(Boolean).join(' ')
  return { GIT_CONFIG_COUNT: undefined, GIT_CONFIG_PARAMETERS: parameters || undefined }
}
