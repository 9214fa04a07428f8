import path from 'node:path'
import type { SandboxMode } from '../../kernel/scope.ts'
import { once } from '../once.ts'
import { entryAt, isWithin, namesIn, realPath, searchPath } from '../paths.ts'
import type { Site } from '../site.ts'
import { credentials, logins } from './credentials.ts'
import { configuredPaths, findRepository, holdOpenings, repositoryRules } from './repository.ts'
import { type Access, type Rules, ruleFor } from './rules.ts'

export interface Position {
  root: string
  cwd: string
  mode: SandboxMode
}

/** What one process gets beyond its place's rules. */
export interface Grants {
  writable: string[]
  readable: string[]
  /** For a vendor's program, which signs in, and may be fetched from a private registry. */
  logins?: boolean
}

/** The rules of one place. They do not apply under `full-access`. */
export interface Policy extends Position {
  /** Enough to decide a read. Worked out once, since reads are many. */
  forReading(): Rules
  /** Worked out anew each time: a repository or a `.claude` folder can appear during a run. */
  forWriting(): Rules
  /** The rules whose paths exist, for a process that starts now. */
  forProcess(grants: Grants): Rules
}

export function createPolicy(site: Site, position: Position): Policy {
  const { root, mode } = position
  const forReading = once(() => basicRules(site, position))
  const configured = once(() => configuredPaths(root, site.env))

  function build(grants?: Grants): Rules {
    const rules = new Map(forReading())
    if (grants?.logins) for (const login of logins(site)) rules.delete(login)
    for (const file of grants?.readable ?? []) rules.set(file, 'read')
    for (const file of grants?.writable ?? []) rules.set(file, 'write')

    const repository = findRepository(site, root)
    const guarded = ['.baton', '.claude', ...(repository ? [] : ['.git'])]
      .map((name) => path.join(root, name))
      .filter(entryAt)
    // A shell's start-up files, and other programs' settings, decide what runs outside the sandbox too.
    const settings = isWithin(root, site.userHome)
      ? namesIn(site.userHome).filter((name) => /^\.(?!git$)/.test(name))
      : []
    guarded.push(...settings.map((name) => path.join(site.userHome, name)))
    if (repository) {
      const { writable, readOnly } = repositoryRules(repository)
      rules.set(repository.common, 'read')
      if (mode !== 'read-only') for (const folder of writable) rules.set(folder, 'write')
      guarded.push(...readOnly)
    }
    const { files, hookFolders } = configured()
    // Only what is writable is narrowed: a link planted at one of these paths must not uncover a hidden one.
    const narrow = (paths: string[]) =>
      paths.map((file) => realPath(file)).filter((file) => ruleFor(rules, file).access === 'write')
    if (repository && grants) holdOpenings(site, repository, hookFolders, narrow)
    for (const file of narrow([...guarded, ...files, ...hookFolders])) rules.set(file, 'read')
    return rules
  }

  return {
    ...position,
    forReading,
    forWriting: () => build(),
    forProcess(grants) {
      site.makeScratch()
      return new Map([...build(grants)].filter(([file]) => entryAt(file)))
    },
  }
}

function basicRules(site: Site, { root, mode }: Position): Rules {
  const rules = new Map<string, Access>()
  const set = (access: Access, paths: string[]) => {
    for (const file of paths) rules.set(file, access)
  }
  if (process.platform === 'linux') {
    // These hold the host's sockets, and Baton's own environment.
    set('replaced', ['/tmp', '/run', '/proc'])
    set('read', neededInTmp([site.settings.cwd, site.home, site.userHome, ...searchPath(site.env)]))
  }
  set('read', [site.settings.cwd, site.trees, site.output])
  set(mode === 'read-only' ? 'read' : 'write', [root])
  set('hidden', [site.home, site.saved, site.scratch, ...credentials(site), ...logins(site)])
  set('write', [site.temp])
  return rules
}

/** The folders directly in the host's `/tmp` that hold any of these paths. */
const neededInTmp = (paths: string[]): string[] =>
  paths
    .filter((file) => isWithin('/tmp', file))
    .flatMap((file) => /^\/tmp\/[^/]+/.exec(path.normalize(file)) ?? [])
    .filter((folder) => entryAt(folder)?.isDirectory())
