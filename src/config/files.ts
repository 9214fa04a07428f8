import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { BatonError, messageOf } from '../kernel/errors.ts'

/** A link to somewhere large must not hold up every start. */
const MOST_FOLDERS = 2000

export type Read = (file: string) => Uint8Array

/** Nothing for a path that leads nowhere, which includes a loop of links and a file where a folder should be. */
function statOf(file: string): Stats | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

/** The file at a path, or every file under it, in a fixed order. Links are followed; pipes and devices are left out. */
export function filesAt(start: string, seen = new Set<string>()): string[] {
  const stats = statOf(start)
  if (!stats?.isDirectory()) return stats?.isFile() ? [start] : []
  const real = realpathSync(start)
  if (seen.has(real)) return []
  if (seen.add(real).size > MOST_FOLDERS) throw new Error(`it leads to more than ${MOST_FOLDERS} folders`)
  const names = readdirSync(start).filter((name) => name !== 'node_modules' && name !== '.git')
  return names.sort().flatMap((name) => filesAt(path.join(start, name), seen))
}

export const decode = (bytes: Uint8Array): string => new TextDecoder('utf-8', { fatal: true }).decode(bytes)

/** A JSON file's content, checked. A file that is missing or blank gives nothing. */
export function readJson<T>(file: string, schema: z.ZodType<T>, read: Read = readFileSync): T | undefined {
  if (!statOf(file)?.isFile()) return undefined
  try {
    const text = decode(read(file))
    return text.trim() ? schema.parse(JSON.parse(text), { jitless: true }) : undefined
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
    throw new BatonError('invalid', `Cannot use ${file}. Correct it or remove it:\n${cause}`)
  }
}
