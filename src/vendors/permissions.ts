// A place's permissions in the form that the vendors' own sandboxes take.
import path from 'node:path'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import { KEY_VARIABLES } from '../models/keys.ts'
import { sandboxState } from '../workspace/index.ts'
import { isWithin, namesIn, pathsIn } from '../workspace/paths.ts'
import type { Exchange } from './vendor.ts'

/** Real paths. Each covers what is below it, and the deepest wins. What none covers can be read. */
export interface Fences {
  writable: string[]
  /** Read-only, inside what is writable. */
  guarded: string[]
  hidden: string[]
  /** Read-only, inside what is hidden: this run's output and worktrees. */
  uncovered: string[]
  /** The run's private temporary folder. */
  temp: string
}

/** Baton's own loop asks a person before each command where there is no sandbox. A vendor cannot be made to. */
export async function demandSandbox({ workspace, env }: Services, title: string): Promise<void> {
  if (!(await workspace.at({}).needsApproval())) return
  const { summary, remedy } = sandboxState(env)
  throw new BatonError('unavailable', `${title} needs a sandbox, and ${summary}. ${remedy}`)
}

/** Undefined under `full-access`. */
export function fencesOf({ place, services }: Exchange): Fences | undefined {
  if (place.mode === 'full-access') return undefined
  // This makes the run's output folder. It must exist to be uncovered, and a large result may be put there at any time.
  services.workspace.outputPath('any')
  const { writable, readOnly, hidden, temp } = place.paths()
  const inside = (folders: string[]) => readOnly.filter((file) => folders.some((folder) => isWithin(folder, file)))
  const guarded = inside(writable)
  return { writable, guarded, hidden, uncovered: inside(hidden).filter((file) => !guarded.includes(file)), temp }
}

/** For rules in which a denial beats a grant: replaces a denied folder that holds a grant with its other entries. */
export function sparing(grants: string[], denials: string[]): string[] {
  const holdsGrant = (file: string) => grants.some((grant) => isWithin(file, grant))
  return denials
    .flatMap((denied) => (holdsGrant(denied) ? pathsIn(denied, namesIn(denied)) : denied))
    .filter((file) => !holdsGrant(file))
}

/** The keys that a vendor's program may sign in with. A command's environment has none. */
export function keysOf({ env }: Services): NodeJS.ProcessEnv {
  return Object.fromEntries(KEY_VARIABLES.filter((name) => !name.startsWith('BATON_')).map((name) => [name, env[name]]))
}

/** Moves temporary files and caches to where a sandboxed command can write. */
export function writableCaches({ temp }: Fences): NodeJS.ProcessEnv {
  const cache = path.join(temp, 'cache')
  return { TMPDIR: temp, XDG_CACHE_HOME: cache, npm_config_cache: path.join(cache, 'npm') }
}
