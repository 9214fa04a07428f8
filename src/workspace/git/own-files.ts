// The files that Baton writes for git by hand, and where under its home they are.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { randomName, textAt } from '../paths.ts'

/** Enough to find a run's files without starting git. */
export interface RunInWorkspace {
  home: string
  run: string
  workspace: { root: string }
}

/** The folder for one workspace. With `common`, it is for that workspace in the repository that has this git folder. */
export const folderFor = ({ home, workspace }: RunInWorkspace, common = ''): string =>
  path.join(home, 'git', createHash('sha256').update(`${workspace.root}\0${common}`).digest('hex').slice(0, 16))

/** A file that exists once a run has used git on a workspace. */
export const runMark = (where: RunInWorkspace): string => path.join(folderFor(where), 'runs', where.run)

export const scratchFolder = (where: RunInWorkspace): string => path.join(folderFor(where), 'scratch', where.run)

/** A new name for something that one operation needs. `baton gc` removes what a crash leaves there. */
export function scratchPath(where: RunInWorkspace): string {
  const folder = scratchFolder(where)
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  return path.join(folder, randomName())
}

/** Sees that a file holds this text. It is replaced in one step, since other processes may be reading it. */
export function ensureFile(file: string, text: string, { flush = false } = {}): void {
  if (textAt(file) === text) return
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
  const draft = `${file}-${randomName()}`
  fs.writeFileSync(draft, text, { flush })
  fs.renameSync(draft, file)
}

/** Makes a git folder by hand, since `git init` costs a process and copies the user's hooks. */
export function layOut(folder: string, files: Record<string, string>): void {
  for (const name of ['objects', 'refs']) fs.mkdirSync(path.join(folder, name), { recursive: true, mode: 0o700 })
  for (const [name, text] of Object.entries(files)) ensureFile(path.join(folder, name), text)
}

/** The config of a git folder whose objects have ids of this length. `lines` begin in the section `core`. */
export function configText(idLength: number, lines: string[] = []): string {
  const format = ['[extensions]', `objectFormat = ${idLength === 64 ? 'sha256' : 'sha1'}`]
  return [...format, '[core]', 'repositoryFormatVersion = 1', ...lines, ''].join('\n')
}

/** The lines of config that name Baton as the author of commits. */
export const IDENTITY = ['[user]', 'name = Baton', 'email = baton@localhost']
