// `URL` and `URLSearchParams`, which leave all parsing to Node.
import type { Pairs, Parts, URL_OPERATIONS } from '../url.ts'
import { host } from './host.ts'

const operation =
  (name: string) =>
  (...given: unknown[]) =>
    JSON.parse(host.url(JSON.stringify([name, given])))

const node: typeof URL_OPERATIONS = {
  parse: operation('parse'),
  query: operation('query'),
  method: operation('method'),
}

/** Where each URLSearchParams keeps its query: in itself, or in its URL. */
const holders = new WeakMap<object, { search: string }>()

function apply(params: object, name: string, given: unknown[] = []): unknown {
  const holder = holders.get(params) ?? { search: '' }
  const [query, result] = node.method(holder.search, name as 'get', given.map(String) as [string])
  if (['append', 'delete', 'set', 'sort'].includes(name)) holder.search = query
  return ['entries', 'keys', 'values'].includes(name) ? (result as unknown[]).values() : result
}

export class URLSearchParams {
  constructor(init: string | object = '') {
    const pairs = typeof init === 'object' && (Symbol.iterator in init ? [...(init as Pairs)] : Object.entries(init))
    holders.set(this, { search: node.query(pairs ? pairs.map(([a, b]) => [`${a}`, `${b}`]) : `${init}`) })
  }
  get size() {
    return [...this].length
  }
  forEach(visit: (value: string, name: string, params: this) => void) {
    for (const [name, value] of this) visit(value, name, this)
  }
  [Symbol.iterator]() {
    return apply(this, 'entries') as Iterator<[string, string]>
  }
}
for (const name of 'append delete entries get getAll has keys set sort toString values'.split(' '))
  Object.defineProperty(URLSearchParams.prototype, name, {
    value(this: object, ...given: unknown[]) {
      return apply(this, name, given)
    },
  })

const partsOf = new WeakMap<object, Parts>()
const parse = (text: unknown, base?: unknown) => node.parse(`${text}`, base === undefined ? null : `${base}`)
export class URL {
  declare href: string
  declare search: string
  constructor(text: unknown, base?: unknown) {
    const parts = parse(text, base)
    if (!parts) throw new TypeError(`Invalid URL: ${text}`)
    partsOf.set(this, parts)
  }
  static canParse(text: unknown, base?: unknown) {
    return parse(text, base) !== null
  }
  static parse(text: unknown, base?: unknown) {
    return parse(text, base) && new URL(text, base)
  }
  get searchParams() {
    const params = new URLSearchParams()
    holders.set(params, this)
    return params
  }
  toString() {
    return this.href
  }
  toJSON() {
    return this.href
  }
}
for (const name of 'href origin protocol username password host hostname port pathname search hash'.split(' '))
  Object.defineProperty(URL.prototype, name, {
    get(this: URL) {
      return partsOf.get(this)?.[name]
    },
    set(this: URL, value: unknown) {
      partsOf.set(this, node.parse(this.href, null, { [name]: `${value}` }) ?? {})
    },
  })
