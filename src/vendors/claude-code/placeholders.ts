// Claude Code's sandbox keeps a command from making certain files by mounting /dev/null where they would be. A mount
// needs something to cover, so while a command runs each of those names is an empty, read-only file in the workspace.
import { unlinkSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { foldersInRepository } from '../../config/repository.ts'
import { entryAt, findOwnProgram, namesIn, orNothing, pathsIn, textAt } from '../../workspace/paths.ts'
import { pids } from '../../workspace/process/table.ts'
import type { Fences } from '../permissions.ts'
import { ask } from '../program.ts'
import type { Exchange } from '../vendor.ts'

/** In the working folder. A dozen more are in `.claude`, and `config.lock` is in git's folder. */
const NAMES = [
  ...['.bashrc', '.bash_profile', '.zshrc', '.zprofile', '.profile', '.gitconfig', '.gitmodules', '.ripgreprc'],
  ...['.mcp.json', '.vscode', '.idea'],
]

/** Claude Code removes its placeholders after each command, unless it is killed. Call this once it is gone. */
export function clearPlaceholders({ place, task }: Exchange, { writable }: Fences): void {
  const candidates = foldersInRepository(place.cwd).flatMap((folder) => {
    const settings = path.join(folder, '.claude')
    return [
      ...pathsIn(folder, NAMES),
      ...(entryAt(settings)?.isDirectory() ? pathsIn(settings, namesIn(settings)) : []),
    ]
  })
  const locks = writable.map((folder) => path.join(folder, 'config.lock'))
  const left = [...candidates, ...locks].filter((file) => isPlaceholder(file, task.run.record.createdAt))
  if (!left.length) return
  // Removing a file lifts the mounts over it. One that another agent's command relies on goes when that agent ends.
  const commandLines = pids().map((pid) => textAt(`/proc/${pid}/cmdline`) ?? '')
  const isMounted = (file: string) => commandLines.some((words) => words.includes(`\0${file}\0`))
  for (const file of left) if (!isMounted(file)) orNothing(() => unlinkSync(file))
}

/** A user's file of the same name has content, or can be written, or is older than the run. */
function isPlaceholder(file: string, runStart: number): boolean {
  const stats = entryAt(file)
  return Boolean(stats?.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0 && stats.mtimeMs >= runStart)
}

/** The file that stands in for git's `core.excludesFile`. Commands can read its folder, and cannot write there. */
export const excludesFile = ({ task, services }: Exchange): string =>
  services.workspace.outputPath(`${task.id}.gitignore`)

/** Has git pass over the placeholders. A command sees them as devices, which would make `git add -A` fail. */
export async function writeExcludes(exchange: Exchange): Promise<void> {
  const folders = foldersInRepository(exchange.place.cwd)
  const [top = exchange.place.cwd] = folders
  // No command can change `.claude`. A name that is taken by an empty file may be another agent's placeholder.
  const files = folders.flatMap((folder) => [
    ...pathsIn(folder, NAMES).filter((file) => !entryAt(file)?.size),
    path.join(folder, '.claude'),
  ])
  const patterns = files.map((file) => `/${path.relative(top, file).replace(/[\\*?[]/g, '\\$&')}`)
  writeFileSync(excludesFile(exchange), [await usersExcludes(exchange.services.env), ...patterns, ''].join('\n'))
}

/** The patterns that the user keeps for every repository. Git reads only one such file, so Baton's must repeat them. */
async function usersExcludes(env: NodeJS.ProcessEnv): Promise<string> {
  const git = findOwnProgram('git', env)
  const [named] = git ? (await ask(git, ['config', '--path', 'core.excludesFile'], env)).split('\n') : []
  const usual = path.join(env.XDG_CONFIG_HOME || path.join(env.HOME ?? '', '.config'), 'git/ignore')
  return textAt(named || usual) ?? ''
}
