import fs from 'node:fs'
import path from 'node:path'
import { messageOf } from '../kernel/errors.ts'
import { randomName } from './paths.ts'
import type { Site } from './site.ts'

export function outputPath(site: Site, name: string): string {
  fs.mkdirSync(site.output, { recursive: true, mode: 0o700 })
  return path.join(site.output, name)
}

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
    const file = outputPath(site, `result-${randomName()}.txt`)
    fs.writeFileSync(file, text, { flag: 'wx', mode: 0o600, flush: true })
    return excerpt(text, text, `All ${text.length} characters are in ${file}`, resultChars)
  } catch (error) {
    return excerpt(text, text, unsaved(error), resultChars)
  }
}
