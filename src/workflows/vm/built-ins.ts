// Each `install` function runs inside the sandbox, as its own source text, so it can use nothing from outside its body.

/** A replay must take the path that the first execution took, so a script has no clock and no dice. */
export function installDeterminism(): void {
  const forbidden = (what: string, instead: string) => () => {
    throw new Error(`${what} would differ when the script is resumed. ${instead}`)
  }
  const clock = forbidden('The current time', "Pass it in through args, or use await sh('date').")
  Math.random = forbidden('Math.random()', 'Vary by index, or pass a seed in through args.')
  Date.now = clock
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: clock,
    construct: (target, given, subclass) => (given.length ? Reflect.construct(target, given, subclass) : clock()),
  })
}

type Pairs = [string, string][]
type Parts = Record<string, string>

/** The URL standard as Node implements it, on plain values. QuickJS's own extension does not load on Node 20. */
export const URL_OPERATIONS = {
  parse(text: string, base: string | null, change: Parts = {}): Parts | null {
    if (!URL.canParse(text, base ?? undefined)) return null
    const url = Object.assign(new URL(text, base ?? undefined), change)
    const { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash } = url
    return { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash }
  },
  query: (init: string | Pairs): string => new URLSearchParams(init).toString(),
  method(query: string, name: 'get', given: [string]): [string, unknown] {
    const params = new URLSearchParams(query)
    const result: unknown = params[name](...given)
    return [params.toString(), result && typeof result === 'object' ? [...(result as Iterable<unknown>)] : result]
  },
}

export function installUrl(operate: (json: string) => string): void {
  const outside = new Proxy(
    {},
    {
      get:
        (_, name) =>
        (...given: unknown[]) =>
          JSON.parse(operate(JSON.stringify([name, given]))),
    },
  ) as typeof URL_OPERATIONS
  /** Where each URLSearchParams keeps its query: in itself, or in its URL. */
  const holders = new WeakMap<object, { search: string }>()

  function apply(params: object, name: string, given: unknown[] = []): unknown {
    const holder = holders.get(params) ?? { search: '' }
    const [query, result] = outside.method(holder.search, name as 'get', given.map(String) as [string])
    if (['append', 'delete', 'set', 'sort'].includes(name)) holder.search = query
    return ['entries', 'keys', 'values'].includes(name) ? (result as unknown[]).values() : result
  }

  class URLSearchParams {
    constructor(init: string | object = '') {
      const pairs = typeof init === 'object' && (Symbol.iterator in init ? [...(init as Pairs)] : Object.entries(init))
      holders.set(this, { search: outside.query(pairs ? pairs.map(([a, b]) => [`${a}`, `${b}`]) : `${init}`) })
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
  const parse = (text: unknown, base?: unknown) => outside.parse(`${text}`, base === undefined ? null : `${base}`)
  class URL {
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
        partsOf.set(this, outside.parse(this.href, null, { [name]: `${value}` }) ?? {})
      },
    })
  Object.assign(globalThis, { URL, URLSearchParams })
}
