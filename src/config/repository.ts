// A repository's own files, and whether the user trusts them. Trust is a hash of those files for each folder that has
// any, kept in the home, where no agent can write. So it ends when one of them changes, appears or goes.
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { BatonError, messageOf } from '../kernel/errors.ts'
import { filesAt, type Read, readJson } from './files.ts'

export const CONFIG_FILE = '.baton/config.json'
export const MCP_FILE = '.mcp.json'
export const DEFINITION_FOLDERS = ['.baton/agents', '.claude/agents']

/** What a vendor's program reads from a project, and may start programs from. */
const VENDORS_OWN = [
  '.claude/settings.json',
  '.claude/settings.local.json',
  '.claude/hooks',
  '.claude/commands',
  '.claude/skills',
  '.codex',
  '.gemini',
  '.opencode',
  'opencode.json',
  'opencode.jsonc',
]

export interface Repository {
  /** The workspace and the folders above it in its repository, nearest first. */
  folders: string[]
  /** Gives the very bytes that `trusted` was judged by, so a file cannot change between its check and its use. */
  read: Read
  /** False if it has no files of its own: there is then nothing that the user has seen. */
  trusted: boolean
}

/** From the top of the repository down to `root`; outside a repository, `root` alone. */
export function foldersInRepository(root: string): string[] {
  const folders = [root]
  for (let folder = root; !existsSync(path.join(folder, '.git')); folders.unshift(folder)) {
    if (folder === path.dirname(folder)) return [root]
    folder = path.dirname(folder)
  }
  return folders
}

/** Reads none of the repository's files unless the user once trusted it. */
export function openRepository(home: string, cwd: string): Repository {
  const folders = foldersInRepository(cwd).reverse()
  const contents = new Map<string, Uint8Array>()
  const read: Read = (file) => {
    const bytes = contents.get(file) ?? readFileSync(file)
    contents.set(file, bytes)
    return bytes
  }
  const granted = readGrants(home)
  const isAsGranted = (folder: string) => {
    try {
      return fingerprint(folder, read) === granted[folder]
    } catch {
      return false
    }
  }
  return { folders, read, trusted: folders.some((folder) => granted[folder]) && folders.every(isAsGranted) }
}

/** Trusts the repository's own files as they now are, and gives them. */
export function grantTrust(home: string, { folders, read }: Repository): string[] {
  try {
    writeGrants(home, Object.fromEntries(folders.map((folder) => [folder, fingerprint(folder, read)])))
    return folders.flatMap((folder) => ownFiles(folder, read))
  } catch (cause) {
    throw new BatonError('unavailable', `Cannot trust this repository: ${messageOf(cause)}`, { cause })
  }
}

export function revokeTrust(home: string, { folders }: Repository): void {
  writeGrants(home, Object.fromEntries(folders.map((folder) => [folder, undefined])))
}

/** An empty file grants nothing, and Claude Code's sandbox puts some here for as long as a command runs. */
const ownFiles = (folder: string, read: Read) =>
  [CONFIG_FILE, MCP_FILE, ...DEFINITION_FOLDERS, ...VENDORS_OWN]
    .flatMap((name) => filesAt(path.join(folder, name)))
    .filter((file) => read(file).length)

function fingerprint(folder: string, read: Read): string | undefined {
  const files = ownFiles(folder, read)
  if (!files.length) return undefined
  const hash = createHash('sha256')
  for (const file of files) hash.update(`${path.relative(folder, file)}\0${read(file).length}\0`).update(read(file))
  return hash.digest('hex')
}

const grantsFile = (home: string) => path.join(home, 'trust.json')
const grantsSchema = z.record(z.string(), z.string())
const readGrants = (home: string) => readJson(grantsFile(home), grantsSchema) ?? {}

function writeGrants(home: string, changes: Record<string, string | undefined>): void {
  const text = JSON.stringify({ ...readGrants(home), ...changes }, null, 2)
  const draft = `${grantsFile(home)}.${process.pid}`
  mkdirSync(home, { recursive: true, mode: 0o700 })
  writeFileSync(draft, `${text}\n`, { mode: 0o600, flush: true })
  renameSync(draft, grantsFile(home))
}
