import fs from 'node:fs'
import path from 'node:path'
import { messageOf } from '../kernel/errors.ts'
import type { Site } from './site.ts'

export function outputPath(site: Site, name: string): string {
  // This makes `saved` along with the output folder, because a sandbox can hide only what exists when it starts.
  fs.mkdirSync(site.saved, { recursive: true, mode: 0o700 })
  return path.join(site.output, name)
}

/** Task ids can be guessed and this name cannot, so a task that knows the name may read the file. */
export const savedPath = (site: Site, label: string): string =>
  path.join(site.saved, `${label}-${crypto.randomUUID().slice(-12)}.txt`)

/** The saved files whose names are in a text, such as a command. */
export const savedIn = (site: Site, text: string): string[] =>
  (text.match(/(?<![\w.-])[\w.-]+-[\da-f]{12}\.txt/g) ?? []).map((name) => path.join(site.saved, name))

/** At most the first `chars` of a text, never half a character. */
export const startOf = (text: string, chars: number): string => text.slice(0, chars).replace(/[\ud800-\udbff]$/, '')

const endOf = (text: string, chars: number): string =>
  text.slice(Math.max(0, text.length - chars)).replace(/^[\udc00-\udfff]/, '')

/** A long text's two ends around a note. It stops short of `chars`, so that a caller can add a few lines. */
export function excerpt(start: string, end: string, note: string, chars: number): string {
  const each = Math.max(0, Math.floor((chars * 0.9 - note.length) / 2))
  return `${startOf(start, each)}\n[… ${note} …]\n${endOf(end, each)}`
}

export const unsaved = (error: unknown): string => `The middle is left out, and could not be saved: ${messageOf(error)}`

export function preview(site: Site, text: string): string {
  const { resultChars } = site.settings.limits
  if (text.length <= resultChars) return text
  try {
    const file = savedPath(site, 'result')
    fs.mkdirSync(site.saved, { recursive: true, mode: 0o700 })
    fs.writeFileSync(file, text, { flag: 'wx', mode: 0o600, flush: true })
    return excerpt(text, text, `All ${text.length} characters are in ${file}`, resultChars)
  } catch (error) {
    return excerpt(text, text, unsaved(error), resultChars)
  }
}
