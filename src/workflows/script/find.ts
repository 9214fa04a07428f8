// Finding a script: by its text, its path, or the name that it is saved under.
import { existsSync, readFileSync, statSync } from 'node:fs'
import path from 'node:path'
import type { Services } from '../../agent/services.ts'
import { decode, filesAt } from '../../config/files.ts'
import { foldersInRepository } from '../../config/repository.ts'
import { BatonError, messageOf, unknown } from '../../kernel/errors.ts'
import type { Limits } from '../../kernel/limits.ts'
import { packageFile } from '../../kernel/package.ts'
import type { Place } from '../../workspace/types.ts'
import { checkSize, compile, nameOfFile, SCRIPT_ENDING } from './compile.ts'
import type { Script } from './types.ts'

/** Text is a path if it looks like one and the file exists, and otherwise a saved workflow's name. */
export type ScriptSource = string | { scriptPath: string } | { script: string }

/** A saved workflow, or with `problem` a file that should be one. */
export interface SavedWorkflow {
  name: string
  description?: string
  whenToUse?: string
  phases: string[]
  file: string
  builtIn?: true
  problem?: string
}

/** Where workflows are saved. */
export interface Shelves {
  home: string
  cwd: string
  limits: Limits
}

const FOLDERS = ['.baton/workflows', '.claude/workflows']

const isScript = (file: string) => SCRIPT_ENDING.test(file) && !/^\.|\.d\.m?ts$/i.test(path.basename(file))
const fold = (name: string) => name.normalize().trim().toLowerCase()

async function read(file: string, shown: string, limits: Limits): Promise<Script> {
  let source: string
  try {
    checkSize(statSync(file).size, shown, limits)
    source = decode(readFileSync(file))
  } catch (error) {
    if (error instanceof BatonError) throw error
    const cause = error instanceof TypeError ? 'it is not UTF-8 text. Save it as that.' : messageOf(error)
    throw new BatonError('invalid', `Cannot read ${shown}: ${cause}`)
  }
  return compile(source, limits, shown)
}

/** Nearest first. A file that cannot be loaded keeps its name, so it never gives way to a farther one unnoticed. */
async function* shelved({ home, cwd, limits }: Shelves): AsyncGenerator<SavedWorkflow & { script?: Script }> {
  const upwards = foldersInRepository(cwd).reverse()
  const nearby = upwards.flatMap((folder) => FOLDERS.map((name) => path.join(folder, name)))
  const builtIns = packageFile('workflows')
  for (const folder of [...nearby, path.join(home, 'workflows'), builtIns]) {
    const builtIn = folder === builtIns || undefined
    const broken = (file: string, error: unknown) => ({
      name: nameOfFile(file),
      file,
      phases: [],
      problem: messageOf(error),
    })
    let files: string[] = []
    try {
      files = filesAt(folder).filter(isScript)
    } catch (error) {
      yield broken(folder, error)
    }
    for (const file of files) {
      const shown = file.startsWith(cwd + path.sep) ? path.relative(cwd, file) : builtIn ? path.basename(file) : file
      yield read(file, shown, limits).then(
        (script) => ({ ...script, script, file, builtIn }),
        (error) => broken(file, error),
      )
    }
  }
}

/** The workflows that no nearer one hides, and every file that cannot be loaded. */
export async function savedWorkflows(shelves: Shelves): Promise<SavedWorkflow[]> {
  const listed: SavedWorkflow[] = []
  const taken = new Set<string>()
  for await (const { name, description, whenToUse, phases, file, builtIn, problem } of shelved(shelves)) {
    if (problem || !taken.has(fold(name))) listed.push({ name, description, whenToUse, phases, file, builtIn, problem })
    taken.add(fold(name)).add(fold(nameOfFile(file)))
  }
  return listed
}

const looksLikePath = (name: string) => SCRIPT_ENDING.test(name) || name.includes('/')

/** A workflow is found by the name in its `meta` or by that of its file. */
async function findSaved(shelves: Shelves, name: string, remedy?: string): Promise<Script> {
  const known = new Set<string>()
  for await (const each of shelved(shelves)) {
    known.add(each.name)
    if (fold(each.name) !== fold(name) && fold(nameOfFile(each.file)) !== fold(name.replace(SCRIPT_ENDING, '')))
      continue
    if (!each.script) throw new BatonError('invalid', `The workflow ${each.name} cannot be loaded. ${each.problem}`)
    return each.script
  }
  const refusal = unknown(looksLikePath(name) ? 'file or workflow' : 'workflow', name, known)
  throw remedy ? new BatonError(refusal.code, `${refusal.message} ${remedy}`) : refusal
}

/** `from` is the folder that a person's path starts from, or the place of a task, whose permissions then hold. */
export async function findScript(services: Services, source: ScriptSource, from: string | Place): Promise<Script> {
  const { cwd, limits } = services.settings
  if (typeof source === 'object' && 'script' in source) return compile(source.script, limits)
  const name = typeof source === 'string' ? source : source.scriptPath
  if (typeof source === 'object' || looksLikePath(name)) {
    const file = typeof from === 'string' ? path.resolve(from, name) : from.resolve(name, 'read')
    if (existsSync(file) && statSync(file).isFile()) return read(file, name, limits)
    if (typeof source === 'object') throw new BatonError('not-found', `There is no script at ${name}.`)
  }
  const lacksEnding = typeof from === 'string' && existsSync(path.resolve(from, `${name}.js`))
  return findSaved(
    { home: services.home, cwd, limits },
    name,
    lacksEnding ? `For the file, write ${name}.js.` : undefined,
  )
}
