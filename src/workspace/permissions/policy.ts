import path from 'node:path'
import type { SandboxMode } from '../../kernel/scope.ts'
import { once, oncePer } from '../../util/once.ts'
import { entryAt, isWithin, namesIn, pathsIn, searchPath, withLinksTo } from '../paths.ts'
import type { Site } from '../site.ts'
import { findSecrets, type Secrets } from './credentials.ts'
import { type Configured, followGitConfig } from './git-config.ts'
import { fillMissing, foldersForCommits, holdCommondir } from './placeholders.ts'
import { findRepository, guardedIn, type Repository } from './repository.ts'
import { type Access, isWritable, type Rules } from './rules.ts'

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
  /** The rules for a process that starts now. It also makes what has to exist for a sandbox to enforce them. */
  forProcess(grants: Grants): Rules
}

type Draft = Map<string, Access>

function set(rules: Draft, access: Access, paths: string[]): void {
  for (const file of paths) rules.set(file, access)
}

/** Gives the policy for each position in a run. What the policies have in common is looked up once. */
export function createPolicies(site: Site): (position: Position) => Policy {
  const secrets = once(() => findSecrets(site))
  const gitConfigOf = oncePer((root: string) => followGitConfig(root, site.env))

  return (position) => {
    const { root, mode } = position
    const forReading = once(() => basicRules(site, position, secrets()))

    function complete(rules: Draft, needsMounts: boolean): Rules {
      const repository = findRepository(site, root)
      const configured = gitConfigOf(root)()
      if (repository) {
        // Even a commit in a linked worktree takes `packed-refs.lock`, at the top of the common folder.
        set(rules, mode === 'read-only' ? 'read' : 'write', [repository.own, repository.common])
        if (needsMounts) prepareMounts(site, rules, repository, configured)
      }
      const guarded = guardedPaths(site, root, repository, configured).flatMap((file) => withLinksTo(file))
      // Only what is writable is narrowed: a link planted at one of these paths must not uncover a hidden one.
      const toNarrow = guarded.filter((file) => isWritable(rules, file))
      set(rules, 'read', toNarrow)
      return rules
    }

    function forProcess({ writable, readable, logins }: Grants): Rules {
      const rules = new Map(forReading())
      if (logins) for (const login of secrets().logins) rules.delete(login)
      set(rules, 'read', readable)
      set(rules, 'write', writable)
      complete(rules, true)
      site.makeScratch()
      return rules
    }

    return { ...position, forReading, forWriting: () => complete(new Map(forReading()), false), forProcess }
  }
}

function basicRules(site: Site, { root, mode }: Position, { credentials, logins }: Secrets): Rules {
  const rules: Draft = new Map()
  if (process.platform === 'linux') {
    // These hold the host's sockets, and Baton's own environment.
    set(rules, 'replaced', ['/tmp', '/run', '/proc'])
    set(rules, 'read', neededInTmp([site.settings.cwd, site.home, site.userHome, ...searchPath(site.env)]))
  }
  set(rules, 'read', [site.settings.cwd, site.trees, site.output])
  set(rules, mode === 'read-only' ? 'read' : 'write', [root])
  set(rules, 'hidden', [site.home, site.saved, site.scratch, ...credentials, ...logins])
  set(rules, 'write', [site.temp])
  return rules
}

/** The folders directly in the host's `/tmp` that hold any of these paths. */
const neededInTmp = (paths: string[]): string[] =>
  paths
    .filter((file) => isWithin('/tmp', file))
    .flatMap((file) => /^\/tmp\/[^/]+/.exec(path.normalize(file)) ?? [])
    .filter((folder) => entryAt(folder)?.isDirectory())

/** All that decides what runs outside the sandbox: the settings of Baton, Claude Code, git and the user's shell. */
function guardedPaths(site: Site, root: string, repository: Repository | undefined, configured: Configured): string[] {
  const { userHome } = site
  const dotFiles = isWithin(root, userHome) ? namesIn(userHome).filter((name) => /^\.(?!git$)/.test(name)) : []
  return [
    ...pathsIn(root, ['.baton', '.claude']).filter(entryAt),
    ...pathsIn(userHome, dotFiles),
    ...(repository ? guardedIn(repository) : pathsIn(root, ['.git']).filter(entryAt)),
    ...Object.values(configured).flat(),
  ]
}

function prepareMounts(site: Site, rules: Draft, repository: Repository, configured: Configured): void {
  const sandbox = site.sandbox.now()
  if (sandbox.kind !== 'bubblewrap' || !isWritable(rules, repository.common)) return
  fillMissing(repository, configured, (file) => isWritable(rules, file))
  if (holdCommondir(site, repository, sandbox.flock)) return
  // The only other way to keep a command from creating `commondir` is to let it create nothing in that folder.
  set(rules, 'read', [repository.common])
  set(rules, 'write', foldersForCommits(repository))
}
