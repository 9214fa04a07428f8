// What a confined ACP agent may write besides the workspace.
import { mkdirSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { orNothing } from '../../workspace/paths.ts'
import type { Exchange } from '../vendor.ts'

/** What opencode installs among its settings. */
const OPENCODE_IGNORES = ['node_modules', 'package.json', 'package-lock.json', 'bun.lock', '.gitignore']

export interface OwnFolders {
  writable: string[]
  /** Points the agent at those that are not where it would look. */
  env?: NodeJS.ProcessEnv
}

/** The folders that the user has named, and those that opencode needs if that is what the command starts. */
export function ownFolders(words: string[], { place, services }: Exchange): OwnFolders {
  if (place.mode === 'full-access') return { writable: [] }
  const { env, config, workspace } = services
  const inHome = (...parts: string[]) => path.resolve(env.HOME ?? '', ...parts)
  const named = (config.acpFolders ?? []).map((folder) => inHome(folder.replace(/^~(\/|$)/, '')))
  if (!words.some((word) => /^opencode\b/.test(path.basename(word)))) return { writable: named }

  // The user's own opencode runs code from its settings and its cache with no sandbox, so neither is writable here.
  setUp(inHome(env.XDG_CONFIG_HOME || '.config', 'opencode'))
  const cache = workspace.privatePath(`cache-${place.mode}`)
  const data = [env.XDG_DATA_HOME || '.local/share', env.XDG_STATE_HOME || '.local/state']
  return {
    writable: [...named, ...data.map((folder) => inHome(folder, 'opencode')), cache],
    env: { XDG_CACHE_HOME: cache },
  }
}

/** opencode makes this folder and this file as it starts, unless they exist, and fails if it cannot. */
function setUp(settings: string): void {
  orNothing(() => {
    mkdirSync(settings, { recursive: true })
    writeFileSync(path.join(settings, '.gitignore'), OPENCODE_IGNORES.join('\n'), { flag: 'wx' })
  })
}
