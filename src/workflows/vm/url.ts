export type Pairs = [string, string][]
export type Parts = Record<string, string>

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
