// A place's permissions in the form that the vendors' own sandboxes take.
import path from 'node:path'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import { KEY_VARIABLES } from '../models/keys.ts'
import { sandboxState } from '../workspace/index.ts'
import { isWithin, namesIn } from '../workspace/paths.ts'
import type { Job } from './vendor.ts'

export interface Fences {
  writable: string[]
  /** Read-only, inside what is writable. */
  guarded: string[]
  hidden: string[]
  /** Where large results are kept. */
  output: string
  temp: string
}

/** Baton's own loop asks a person before each command where there is no sandbox. A vendor cannot be made to. */
export async function demandSandbox({ workspace, env }: Services, title: string): Promise<void> {
  if (!(await workspace.at({}).needsApproval())) return
  const { summary, remedy } = sandboxState(env)
  throw new BatonError('unavailable', `${title} needs a sandbox, and ${summary}. ${remedy}`)
}

/** In Baton's rules the deepest path wins, and in a vendor's a denial does. So no denial here covers a grant. */
export function fencesOf({ place, services }: Job): Fences {
  const output = path.dirname(services.workspace.outputPath('any'))
  const { writable, readOnly, hidden, temp } = place.paths()
  const around = (grants: string[]) => (denied: string) => {
    const holdsGrant = (file: string) => grants.some((grant) => isWithin(file, grant))
    if (!holdsGrant(denied)) return [denied]
    return namesIn(denied)
      .map((name) => path.join(denied, name))
      .filter((entry) => !holdsGrant(entry))
  }
  const guarded = readOnly.filter((file) => writable.some((folder) => isWithin(folder, file)))
  return {
    ...{ writable, output, temp },
    guarded: guarded.flatMap(around(writable)),
    hidden: hidden.flatMap(around([...writable, place.root, output])),
  }
}

/** What a vendor's program needs beyond a command's environment: the keys, and in a sandbox caches that it can write. */
export function environmentOf({ services }: Job, fences: Fences | undefined): NodeJS.ProcessEnv {
  const keys = KEY_VARIABLES.filter((name) => !name.startsWith('BATON_')).map((name) => [name, services.env[name]])
  const cache = fences && path.join(fences.temp, 'cache')
  const temporary = cache && { TMPDIR: fences.temp, XDG_CACHE_HOME: cache, npm_config_cache: path.join(cache, 'npm') }
  return { ...Object.fromEntries(keys), ...temporary }
}
