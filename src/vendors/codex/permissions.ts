// A task's fences as a permission profile of Codex's.
import path from 'node:path'
import { isWithin } from '../../workspace/paths.ts'
import { type Fences, sparing } from '../permissions.ts'
import type { Exchange } from '../vendor.ts'
import type { Settings } from './config.ts'

const PATTERN_CHARS = /[*?[\]]/g

export function confinement({ place, services }: Exchange, { writable, guarded, uncovered, hidden }: Fences): Settings {
  const { network } = services.settings
  const granted = [...all(writable, 'write'), ...all(guarded, 'read')]
  // Inside a hidden folder Codex can open a path for writing, but not for reading alone.
  const denied = all(sparing(uncovered, hidden).flatMap(literally), 'none')
  // Codex refuses a grant whose path looks like a pattern, so what is in the working folder is named from there.
  const isNear = ([file]: Rule) => isWithin(place.cwd, file)
  const near = granted.filter(isNear).map(([file, access]) => [path.relative(place.cwd, file) || '.', access])
  const filesystem = {
    ':root': 'read',
    ':workspace_roots': Object.fromEntries(near),
    ...Object.fromEntries([...granted.filter((rule) => !isNear(rule)), ...denied]),
  }
  return {
    default_permissions: 'baton',
    'permissions.baton': { filesystem, network: { enabled: network } },
    web_search: network ? undefined : 'disabled',
  }
}

type Rule = [file: string, access: string]

const all = (files: string[], access: string) => files.map((file): Rule => [file, access])

/** Codex takes a denial that looks like a pattern for one, which would match nothing. A pattern matches only files. */
function literally(file: string): string[] {
  const pattern = file.replace(PATTERN_CHARS, '[$&]')
  return pattern === file ? [file] : [pattern, `${pattern}/**`]
}
