import type { Agent, AgentOptions } from 'node:http'
import { BatonError } from '../kernel/errors.ts'
import type { Env } from './providers.ts'

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/

/** The proxy that the environment names for an address. No proxy could reach this machine's own loopback. */
export function proxyFor({ protocol, hostname, port }: URL, env: Env): URL | undefined {
  const read = (name: string) => (env[name.toLowerCase()] || env[name])?.trim()
  const variable = [protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY', 'ALL_PROXY'].find(read)
  if (!variable || LOOPBACK.test(hostname)) return undefined

  const places = [`.${hostname}`, `.${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`]
  const exempts = (entry: string) =>
    entry === '*' || places.some((each) => each.endsWith(entry.replace(/^\*?\.?/, '.')))
  if (
    read('NO_PROXY')
      ?.toLowerCase()
      .split(/[\s,]+/)
      .some(exempts)
  )
    return undefined

  const proxy = String(read(variable)).replace(/^(?!\w+:\/\/)/, 'http://')
  // The value is not quoted back, since it may hold a password.
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy))
    throw new BatonError('invalid', `${variable} must be an http or https URL, such as http://proxy.example:3128.`)
  return new URL(proxy)
}

export async function proxyAgent(proxy: URL, target: URL, options: AgentOptions): Promise<Agent> {
  return target.protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options)
}
