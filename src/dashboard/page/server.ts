// Talking to the server. The token is in this origin's storage and not in a cookie, which other ports would be sent.
import { signal } from '@preact/signals'
import { useEffect, useRef, useState } from 'preact/hooks'

const TOKEN = 'baton-token'
const RETRY_MS = 1000
const AFTER_REFUSAL_MS = 5000

export const connection = signal<'open' | 'lost' | 'locked'>('open')
/** Counts the person's commands. All that is shown is read again after each. */
const commands = signal(0)

/** Takes the token out of the address, so that a link can be shared or bookmarked without it. */
export function keepToken(): void {
  const url = new URL(location.href)
  const token = url.searchParams.get('token')
  if (!token) return
  localStorage.setItem(TOKEN, token)
  url.searchParams.delete('token')
  history.replaceState(null, '', url)
}

/** Never stored: any page that is served on this port can read the storage. */
let key: string | undefined
/** The token that the key was fetched with. A server with another may have another key. */
let keyedBy: string | undefined

const send = (path: string, token: string, body?: object) =>
  fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${encodeURIComponent(token)}` },
    body: JSON.stringify(body),
  })

/** The token of a server that has been restarted, as ../token.ts makes it. */
async function recover(secret: string, challenge: string): Promise<string> {
  const bytes = (text: string) => new TextEncoder().encode(text)
  const signer = await crypto.subtle.importKey('raw', bytes(secret), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign'])
  const signature = await crypto.subtle.sign('HMAC', signer, bytes(`${location.host} ${challenge}`))
  return Array.from(new Uint8Array(signature), (byte) => byte.toString(16).padStart(2, '0')).join('')
}

async function authorised(path: string, body?: object): Promise<Response> {
  let token = localStorage.getItem(TOKEN) ?? ''
  let response = await send(path, token, body)
  if (response.status === 401 && key) {
    token = await recover(key, (await response.json()).challenge)
    response = await send(path, token, body)
    if (response.ok) localStorage.setItem(TOKEN, token)
  }
  if (response.ok && token !== keyedBy) {
    key = (await (await send('key', token)).json()).key
    keyedBy = token
  }
  return response
}

/** With a body it is a POST. Rejects with words for a person. */
export async function request<T>(path: string, body?: object): Promise<T> {
  const response = await authorised(path, body).catch(() => {})
  connection.value = response ? (response.status === 401 ? 'locked' : 'open') : 'lost'
  if (!response)
    throw new Error('The dashboard’s server does not answer. Start `baton ui`, and open the URL that it prints.')
  const answer = await response.json()
  if (!response.ok) throw new Error(answer.message)
  return answer
}

export const command = <T>(path: string, body: object = {}): Promise<T> =>
  request<T>(path, body).finally(() => commands.value++)

export interface Loaded<T> {
  value?: T
  error?: string
}

/**
 * Calls `load` with its last value: at first, whenever `on` changes, every so often if asked, and until it
 * succeeds. Calls never overlap, and the last value stays through a failure.
 */
export function useLoaded<T>(load: (last?: T) => Promise<T>, on: unknown[], everyMs?: number): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({})
  const loop = useRef({ load, wake: () => {}, over: false }).current
  loop.load = load

  useEffect(() => loop.wake(), [...on, commands.value])
  useEffect(() => {
    const keepLoading = async () => {
      for (let value: T | undefined; !loop.over; ) {
        const woken = new Promise<void>((resolve) => (loop.wake = resolve))
        let waitMs = everyMs
        try {
          value = await loop.load(value)
          setLoaded({ value })
        } catch (error) {
          setLoaded({ value, error: (error as Error).message })
          waitMs = connection.value === 'open' ? (everyMs ?? AFTER_REFUSAL_MS) : RETRY_MS
        }
        const timer = waitMs && setTimeout(loop.wake, waitMs)
        await woken
        clearTimeout(timer)
      }
    }
    void keepLoading()
    return () => {
      loop.over = true
      loop.wake()
    }
  }, [])
  return loaded
}
