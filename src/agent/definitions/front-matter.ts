import { parse } from 'yaml'

export interface Page {
  /** By key in lower case without `-` and `_`. Every scalar is text. */
  fields: Map<string, unknown>
  /** The front matter as it is written. */
  front: string
  body: string
}

/** A line that begins with a key. A list of tools counts however it is written, so that it is never lost in prose. */
const FIELD_START = /\n(?=["']?[a-z][\w-]*["']?[ \t]*:|[^\w\n#]*[\w-]*tools[^\w\n:=]*[:=])/i

export const foldKey = (written: string): string => written.toLowerCase().replace(/[-_\s]/g, '')

/** Splits a Markdown file into its front matter and its body. Throws with the cause. */
export function readPage(text: string, known: readonly string[]): Page {
  const [before, front, ...rest] = text.replace(/\r\n?/g, '\n').split(/^---[^\S\n]*$/m)
  if (front === undefined || before?.trim()) throw new Error('it must begin with front matter, between two --- lines')
  if (!rest.length) throw new Error('its front matter has no closing --- line')

  const fields = new Map<string, unknown>()
  for (const [written, value] of asYaml(front) ?? front.split(FIELD_START).flatMap(asField)) {
    const key = foldKey(written)
    if (fields.has(key) && known.includes(key)) throw new Error(`\`${written}\` is given twice`)
    fields.set(key, value)
  }
  return { fields, front, body: rest.join('---').trim() }
}

function asYaml(text: string): [string, unknown][] | undefined {
  try {
    const value: unknown = parse(text, { schema: 'failsafe', logLevel: 'error' })
    return value && typeof value === 'object' && !Array.isArray(value) ? Object.entries(value) : undefined
  } catch {
    return undefined
  }
}

/** Many real files are not YAML as a whole: an unquoted `: ` in the description is enough, and so is `tools: *`. */
function asField(text: string): [string, unknown][] {
  const [, key, value = ''] = /^\s*["']?([\w-]+)["']?[ \t]*:(.*)$/s.exec(text) ?? []
  if (key) return asYaml(`${key}: ${value.replaceAll('\t', '  ')}`) ?? [[key, value.trim()]]
  if (text.replace(/#.*/g, '').trim()) throw new Error('its front matter must be lines such as `name: reviewer`')
  return []
}
