// A job as Codex's flags and settings.
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import { textAt, upFrom } from '../../workspace/paths.ts'
import { environmentOf, type Fences, fencesOf } from '../permissions.ts'
import { withGuides } from '../prompts.ts'
import { BRIDGE_NAME, type Job, LONGEST_CALL_MS, TOKEN_VARIABLE } from '../vendor.ts'
import { codexHome } from './rollout.ts'

type Setting = string | number | boolean | string[] | { [key: string]: Setting }

/** JSON's strings are TOML's too, but for this one character. */
const toml = (value: Setting): string =>
  typeof value === 'object' && !Array.isArray(value)
    ? `{${Object.entries(value).map(([key, each]) => `${toml(key)}=${toml(each)}`)}}`
    : JSON.stringify(value).replaceAll('\x7f', '\\u007f')

export async function invocationOf(job: Job): Promise<{ args: string[]; env: NodeJS.ProcessEnv }> {
  const { task, place, services, session, model, bridge, trusted } = job
  const fences = place.mode === 'full-access' ? undefined : fencesOf(job)
  const settings: Record<string, Setting | undefined> = {
    approval_policy: 'never',
    developer_instructions: withGuides(job),
    model,
    model_reasoning_effort: task.scope.effort,
    // Its own delegation would slip past the ledger, and its own goals have a tool of the same name as Baton's.
    'agents.enabled': false,
    'features.goals': false,
    'shell_environment_policy.ignore_default_excludes': false,
    projects: trusted ? undefined : distrust([place.cwd, services.settings.cwd]),
    mcp_servers: await ownServersOff(services.env),
    [`mcp_servers.${BRIDGE_NAME}`]: bridge && {
      url: bridge.url,
      bearer_token_env_var: TOKEN_VARIABLE,
      required: true,
      // Or the model would have to search for them.
      omit_tools_from: ['deferred'],
      default_tools_approval_mode: 'approve',
      tool_timeout_sec: LONGEST_CALL_MS / 1000,
    },
    ...(fences && confinement(fences, services.settings.network)),
  }
  const given = Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : ['-c', `${key}=${toml(value)}`],
  )
  // A rule that allows a command also takes it out of the sandbox.
  const sandbox = fences ? '--ignore-rules' : '--sandbox=danger-full-access'
  return {
    args: ['exec', '--json', '--skip-git-repo-check', sandbox, ...given, ...(session ? ['resume', session] : []), '-'],
    env: environmentOf(job, fences),
  }
}

/** They would run outside the ceiling and the ledger, and one may be `baton mcp` itself. Codex has no one switch for all. */
async function ownServersOff(env: NodeJS.ProcessEnv): Promise<Setting | undefined> {
  const config = configIn(codexHome(env))
  if (!config.includes('mcp_servers')) return undefined
  const { parse } = await import('smol-toml')
  try {
    const names = Object.keys(parse(config, { integersAsBigInt: 'asNeeded' }).mcp_servers ?? {})
    return Object.fromEntries(names.map((name) => [name, { enabled: false }]))
  } catch {
    // The parser's message would quote the file, and any key in it.
    throw new BatonError('unavailable', `Codex's config.toml in ${codexHome(env)} is not valid TOML. Correct it.`)
  }
}

export const configIn = (folder: string): string => textAt(path.join(folder, 'config.toml'))?.trim() ?? ''

/** The user may have told Codex to trust any folder on the way up. */
const distrust = (folders: string[]): Setting =>
  Object.fromEntries(
    folders.flatMap((folder) => [...upFrom(folder)]).map((each) => [each, { trust_level: 'untrusted' }]),
  )

function confinement({ writable, guarded, hidden }: Fences, network: boolean): Record<string, Setting | undefined> {
  const all = (files: string[], access: string) => Object.fromEntries(files.map((file) => [file, access]))
  const filesystem = { ':root': 'read', ...all(writable, 'write'), ...all(guarded, 'read'), ...all(hidden, 'none') }
  return {
    default_permissions: 'baton',
    'permissions.baton': { filesystem, network: { enabled: network } },
    web_search: network ? undefined : 'disabled',
  }
}
