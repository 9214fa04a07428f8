import path from 'node:path'
import { text } from 'node:stream/consumers'
import picomatch from 'picomatch'
import { BatonError } from '../../kernel/errors.ts'
import type { Limits } from '../../kernel/limits.ts'
import { entryAt, isWithin } from '../paths.ts'
import type { Place } from '../types.ts'
import { refuseUnlessFile } from './open.ts'

export interface Search {
  place: Place
  limits: Limits
  signal: AbortSignal
}

/** Lines that match, as `file:line:text`. */
export async function grep(search: Search, pattern: string, where = '.', only?: string): Promise<string> {
  const { place, limits } = search
  const target = place.resolve(where, 'read')
  const stats = entryAt(target)
  if (!stats) throw new BatonError('not-found', `There is no ${target}.`)
  const isFolder = stats.isDirectory()
  if (!isFolder) refuseUnlessFile(target, stats)

  const folder = isFolder ? target : path.dirname(target)
  const args = [
    ...['--line-number', '--with-filename', '--no-heading', '--crlf', '--engine=auto'],
    ...[`--max-columns=${limits.matchChars}`, '--max-columns-preview', `--regexp=${pattern}`],
  ]
  const isWanted = only && isFolder ? matcher(only) : () => true
  const results = new Results(search, folder)
  await ripgrep(search, folder, args, isFolder ? '.' : path.basename(target), '\n', (record) => {
    const [, file, match] = /^(?:\.\/)?([^\0]*)\0(.*?)\r?$/s.exec(record) ?? []
    if (file === undefined) return results.add(target, ': a binary file that matches')
    return isWanted(file) ? results.add(file, `:${match}`) : true
  })
  return results.toString()
}

/** The files whose paths match. */
export async function glob(search: Search, pattern: string, where = '.'): Promise<string> {
  // Starting at the pattern's fixed part is quicker, and reaches `../x/*`, `/x/*` and a folder that git ignores.
  const { base, glob: rest, isGlob } = picomatch.scan(pattern, { unescape: true })
  const isAnchored = pattern.includes('/')
  const fixed = !isAnchored ? '.' : isGlob ? base : path.dirname(pattern)
  const folder = search.place.resolve(/^[/~]/.test(fixed) ? fixed : path.join(where, fixed), 'read')
  if (!entryAt(folder)?.isDirectory()) throw new BatonError('not-found', `There is no folder ${folder}.`)

  const below = isGlob ? rest : path.basename(pattern)
  const isWanted = isAnchored ? picomatch(below, { dot: true }) : matcher(pattern)
  const results = new Results(search, folder)
  await ripgrep(search, folder, ['--files'], '.', '\0', (record) => {
    const file = record.slice('./'.length)
    return isWanted(file) ? results.add(file, '') : true
  })
  return results.toString()
}

/** As in `.gitignore`, a pattern with no slash matches a name at any depth. */
const matcher = (pattern: string) => picomatch(pattern, { dot: true, basename: !pattern.includes('/') })

/** Gives each record of ripgrep's output to `take`, until that has had enough. */
async function ripgrep(
  { place, limits, signal }: Search,
  folder: string,
  args: string[],
  target: string,
  separator: string,
  take: (record: string) => boolean,
): Promise<void> {
  const { rgPath } = await import('@vscode/ripgrep')
  const skipped = place
    .unreadable()
    .filter((file) => file !== folder && isWithin(folder, file))
    .map((file) => `--glob=!/${path.relative(folder, file).replace(/[\\*?[\]{}! ]/g, '\\$&')}`)
  const common = ['--no-config', '--no-messages', '--null', '--hidden', '--glob=!.git', ...skipped]
  const child = await place.spawn([rgPath, ...common, ...args, '--', target], { cwd: folder })

  let isLate = false
  const timer = setTimeout(() => {
    isLate = true
    child.stop()
  }, limits.commandTimeoutMs)
  signal.addEventListener('abort', child.stop)
  if (signal.aborted) child.stop()
  const complaint = text(child.stderr)
  try {
    let rest = ''
    for await (const chunk of child.stdout.setEncoding('utf8')) {
      const records = (rest + chunk).split(separator)
      rest = records.pop() ?? ''
      if (!records.every(take)) return
    }
    const code = await child.exited
    signal.throwIfAborted()
    if (isLate) throw new BatonError('limit', 'The search took too long. Give a narrower path.')
    // Files that cannot be opened also give code 2, but silently.
    const message = (await complaint).trim()
    if (code > 1 && message) throw new BatonError('invalid', message.replace(/^rg: /, ''))
  } finally {
    clearTimeout(timer)
    signal.removeEventListener('abort', child.stop)
    await child.stop()
  }
}

const TOO_MANY = '[There are more. Narrow the pattern or the path.]'

/** As many results as fit, by file. */
class Results {
  readonly #cwd: string
  readonly #folder: string
  readonly #byFile = new Map<string, string[]>()
  #room: number

  constructor({ place, limits }: Search, folder: string) {
    this.#cwd = place.cwd
    this.#folder = folder
    this.#room = limits.resultChars - TOO_MANY.length
  }

  /** Says whether it fitted. */
  add(file: string, detail: string): boolean {
    const absolute = path.resolve(this.#folder, file)
    const name = isWithin(this.#cwd, absolute) ? path.relative(this.#cwd, absolute) : absolute
    this.#room -= name.length + detail.length + 1
    if (this.#room < 0) return false
    const lines = this.#byFile.get(name) ?? []
    lines.push(name + detail)
    this.#byFile.set(name, lines)
    return true
  }

  toString(): string {
    const lines = [...this.#byFile.keys()].sort().flatMap((name) => this.#byFile.get(name) ?? [])
    return [...lines, ...(this.#room < 0 ? [TOO_MANY] : [])].join('\n') || 'No matches.'
  }
}
