import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { findOwnProgram, orNothing } from '../paths.ts'
import { nearestGitEntry } from './repository.ts'

/** The paths from which git takes settings and programs. They need not exist. */
export interface Configured {
  /** The config files, and those that they include. */
  configs: string[]
  hookFolders: string[]
  /** Programs that the config or the hooks run. */
  programs: string[]
}

/** Gives where a folder's git config leads. Git is asked again only when a config file has changed or `.git` moved. */
export function followGitConfig(root: string, env: NodeJS.ProcessEnv): () => Configured {
  let known: Configured = { configs: [], hookFolders: [], programs: [] }
  let stamp: string | undefined
  return () => {
    const entry = nearestGitEntry(root)
    const currentStamp = () => [entry, ...known.configs.map(changedAt)].join()
    if (stamp !== currentStamp()) {
      // A command can damage `HEAD` so that git sees no repository, so what was once found is never dropped.
      const found = askGit(entry ? path.dirname(entry) : root, env)
      const both = (kind: keyof Configured) => [...new Set([...known[kind], ...found[kind]])]
      known = { configs: both('configs'), hookFolders: both('hookFolders'), programs: both('programs') }
      stamp = currentStamp()
    }
    return { ...known, programs: [...known.programs, ...known.hookFolders.flatMap(scriptsBehind)] }
  }
}

const changedAt = (file: string) => orNothing(() => fs.statSync(file, { throwIfNoEntry: false }))?.ctimeMs

const SETTING = /(\w+)\0file:([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g

function askGit(folder: string, env: NodeJS.ProcessEnv): Configured {
  const git = findOwnProgram('git', env)
  const args = ['config', '--list', '--show-scope', '--show-origin', '-z']
  const listing = git && spawnSync(git, args, { cwd: folder, env, encoding: 'utf8' }).stdout
  const settings = [...(listing ?? '').matchAll(SETTING)].map(([, scope, origin = '', key = '', value = '']) => ({
    scope,
    key,
    file: path.resolve(folder, origin),
    value: value.replace(/^~(?=\/)/, () => `${env.HOME}`),
  }))
  const last = (wanted: string) => settings.findLast(({ key }) => key === wanted)?.value ?? ''

  const repositoryConfig = settings.find(({ scope }) => scope === 'local')?.file
  const gitFolder = repositoryConfig && path.dirname(repositoryConfig)
  const tops = [folder, ...(gitFolder && last('core.worktree') ? [path.resolve(gitFolder, last('core.worktree'))] : [])]
  const fromTop = (file: string) => tops.map((top) => path.resolve(top, file))
  const hooks = gitFolder && (last('core.hookspath') || path.join(gitFolder, 'hooks'))
  const included = settings
    .filter(({ key, value }) => /^include(if\..*)?\.path$/.test(key) && value)
    .map(({ file, value }) => path.resolve(path.dirname(file), value))
  return {
    configs: [...settings.map(({ file }) => file), ...included],
    hookFolders: hooks ? fromTop(hooks) : [],
    programs: last('core.fsmonitor').includes('/') ? fromTop(last('core.fsmonitor')) : [],
  }
}

/** The hooks that are links. Husky's hooks, in `.husky/_`, only run the scripts of the same names one folder up. */
function scriptsBehind(hookFolder: string): string[] {
  const hooks = orNothing(() => fs.readdirSync(hookFolder, { withFileTypes: true })) ?? []
  const links = hooks.filter((hook) => hook.isSymbolicLink()).map(({ name }) => path.join(hookFolder, name))
  return hookFolder.endsWith('/.husky/_') ? [...links, path.dirname(hookFolder)] : links
}
