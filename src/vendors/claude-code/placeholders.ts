// Claude Code's sandbox keeps a command from making these files by mounting /dev/null where they would be. Git cannot
// add a device, so `git add -A` would fail.
import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { foldersInRepository } from '../../config/repository.ts'
import { entryAt, findOwnProgram, textAt } from '../../workspace/paths.ts'
import { ask } from '../program.ts'
import type { Job } from '../vendor.ts'

const PLACEHOLDERS = [
  ...['.bashrc', '.bash_profile', '.zshrc', '.zprofile', '.profile', '.gitconfig', '.gitmodules', '.ripgreprc'],
  ...['.mcp.json', '.vscode', '.idea'],
]

/** The variables that have git pass over them, after any settings that the environment already gives it. */
export async function hideFromGit(job: Job): Promise<NodeJS.ProcessEnv> {
  const { workspace, env } = job.services
  // Commands can read this folder, and cannot write it.
  const file = workspace.outputPath(`${job.task.id}.gitignore`)
  writeFileSync(file, await excludes(job))
  const n = Number(env.GIT_CONFIG_COUNT) || 0
  return {
    GIT_CONFIG_COUNT: String(n + 1),
    [`GIT_CONFIG_KEY_${n}`]: 'core.excludesFile',
    [`GIT_CONFIG_VALUE_${n}`]: file,
  }
}

/** The user's own patterns for every repository, which these replace, and one for each placeholder. */
async function excludes({ place, services: { env } }: Job): Promise<string> {
  const git = findOwnProgram('git', env)
  const [named] = git ? (await ask(git, ['config', '--path', 'core.excludesFile'], env)).split('\n') : []
  const usual = path.join(env.XDG_CONFIG_HOME || path.join(env.HOME ?? '', '.config'), 'git/ignore')

  const folders = foldersInRepository(place.cwd)
  const [top = place.cwd] = folders
  // No command can change `.claude`, which gets a dozen more. Another agent's placeholder is an empty file.
  const isPlaceholder = (file: string) => path.basename(file) === '.claude' || !entryAt(file)?.size
  const files = folders.flatMap((folder) => [...PLACEHOLDERS, '.claude'].map((name) => path.join(folder, name)))
  const patterns = files.filter(isPlaceholder).map((file) => `/${path.relative(top, file).replace(/[\\*?[]/g, '\\$&')}`)
  return [textAt(named || usual) ?? '', ...patterns, ''].join('\n')
}
