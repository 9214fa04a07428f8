// Ollama silently cuts a prompt to the context length with which it loaded the model. That length depends on the
// server's settings and memory, and can be asked for only once a request has loaded the model.
import type { Connection, Send } from '../providers.ts'
import { readAll } from '../stream.ts'
import { connect as connectChat } from './chat.ts'

interface Loaded {
  models: { name: string; context_length?: number }[]
}

const ASKING_MS = 5000

export function connect(connection: Connection): Send {
  const send = connectChat(connection)
  let asking: Promise<void> | undefined
  return async (call, onPart) => {
    await send(call, onPart)
    // An old Ollama, or a gateway in front of one, may not answer. The reply is good all the same.
    asking ??= askForWindow(connection).catch(() => {})
    await asking
  }
}

async function askForWindow({ id, baseURL, apiKey, fetch, onWindow }: Connection): Promise<void> {
  const { body } = await fetch(baseURL.replace(/(\/v1)?$/, '/api/ps'), {
    method: 'GET',
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
    body: '',
    signal: AbortSignal.timeout(ASKING_MS),
  })
  const chunks: Uint8Array[] = []
  if (body) await readAll<Uint8Array>(body.getReader(), (chunk) => chunks.push(chunk))
  const { models }: Loaded = JSON.parse(Buffer.concat(chunks).toString())
  const names = [id, `${id}:latest`].map((name) => name.toLowerCase())
  const tokens = models.find(({ name }) => names.includes(name.toLowerCase()))?.context_length
  if (typeof tokens === 'number' && tokens > 0) onWindow(tokens)
}
