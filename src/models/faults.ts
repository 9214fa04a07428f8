// Sorts what went wrong with a request by what can be done about it. Providers agree on statuses only in part, so their
// wording counts too.
import type { Endpoint } from './providers.ts'
import * as wording from './wordings.ts'

type Kind =
  | { kind: 'passing'; busy?: boolean; waitMs?: number } // trying again may help
  | { kind: 'empty' } // the model finished, and said nothing
  | { kind: 'effort' } // the model has no setting for effort
  | { kind: 'setup'; remedy: string } // no request will work until a person acts
  | { kind: 'context-length' | 'stale-reasoning' | 'refusal' | 'model-error' } // this request will never work

export type Fault = Kind & { message: string; diagnostic?: string }

/** The fields that the AI SDK's errors, providers' error events and Node's errors may have. */
interface Thrown {
  name?: string
  message?: unknown
  statusCode?: number
  code?: string | number
  type?: string
  responseBody?: string
  responseHeaders?: Record<string, string>
  cause?: Thrown
}

/** What an error's kind is judged by. `words` is all that the provider said, and `waitMs` the wait that it asked for. */
interface Signs extends Pick<Thrown, 'name' | 'code'> {
  status?: number
  words: string
  waitMs?: number
}

const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND)$/
const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|EPROTO|ERR_SSL_WRONG/

const MESSAGE_CHARS = 500
const BODY_CHARS = 4096

export function faultOf(error: unknown, endpoint?: Endpoint): Fault {
  const thrown: Thrown = typeof error === 'object' && error ? error : { message: error }
  const { name, responseHeaders: headers = {}, responseBody = '' } = thrown
  const root = rootOf(thrown)
  const status = statusOf(thrown)
  const explanation = explanationOf(root, responseBody)
  const words = `${explanation} ${thrown.code} ${thrown.type} ${responseBody.slice(0, BODY_CHARS)}`
  const facts = [name, status, root.code, headers['request-id'] ?? headers['x-request-id']]
  const advice = UNREACHABLE.test(`${root.code}`) ? `; check ${addressOf(endpoint)} and that the server is running` : ''
  return {
    message: redact(`${status ? `HTTP ${status}: ` : ''}${explanation}`, endpoint?.apiKey) + advice,
    diagnostic: redact(facts.filter(Boolean).join(' '), endpoint?.apiKey),
    ...classify({ name, code: root.code, status, words, waitMs: waitOf(headers, words) }, endpoint),
  }
}

/** The order matters: a wording may overrule a status, as when a 429 says that the account is empty. */
function classify({ name, code, status, words, waitMs }: Signs, endpoint?: Endpoint): Kind {
  const says = (phrases: RegExp) => phrases.test(words)
  const setup = (remedy: string): Kind => ({ kind: 'setup', remedy })

  if (says(wording.NO_CREDIT) && waitMs !== undefined) return { kind: 'passing', busy: true, waitMs }
  if (says(wording.NO_CREDIT) || status === 402) return setup('Add credit to the account or raise its limit')
  if (says(wording.NOT_ELIGIBLE)) return setup('Use another account or model')
  // OpenAI answers 429 to a request that is larger than a whole minute's allowance.
  if (status === 413 || says(status === 429 ? /request too large/i : wording.TOO_LONG))
    return { kind: 'context-length' }
  if (UNTRUSTED.test(`${code}`))
    return setup(`Check ${addressOf(endpoint)}; for a private certificate authority, set NODE_EXTRA_CA_CERTS`)
  if (!status && /^AI_(Invalid(Prompt|Argument)|Unsupported)/.test(`${name}`)) return { kind: 'model-error' }
  if (name === 'AI_LoadAPIKeyError') return setup('Give the model a key')

  const busy = status === 429 || status === 503 || status === 529
  if (busy || !status || status >= 500 || status === 408)
    return { kind: 'passing', busy: busy || waitMs !== undefined, waitMs }
  if (says(wording.STALE_REASONING)) return { kind: 'stale-reasoning' }
  if (says(wording.MODERATED)) return { kind: 'refusal' }
  if (status === 407) return setup('Check the user and password in HTTPS_PROXY')
  if (status === 401 || status === 403 || says(wording.BAD_KEY))
    return setup(`Check the key${endpoint ? ` in ${endpoint.keyVariable}` : ''} and what it may use`)
  if (status < 400 || status === 404 || status === 405 || says(wording.BAD_MODEL))
    return setup(`Check the model's name (--model) and ${addressOf(endpoint)}, which usually ends in /v1`)
  return { kind: says(wording.NO_EFFORT) ? 'effort' : 'model-error' }
}

const addressOf = (endpoint?: Endpoint) =>
  endpoint ? `the base URL (${new URL(endpoint.baseURL).origin})` : 'its address'

/** The SDK wraps a broken connection in errors of its own that say less. */
function rootOf(thrown: Thrown, depth = 0): Thrown {
  const { cause } = thrown
  return thrown.name === 'AI_APICallError' && cause && depth < 5 ? rootOf(cause, depth + 1) : thrown
}

/** An error in mid-stream comes with the response's 200, or has a status as its code. */
function statusOf({ statusCode, code }: Thrown): number | undefined {
  const status = statusCode ?? Number(code)
  return status >= 300 && status < 600 ? status : undefined
}

function explanationOf({ name, message, code }: Thrown, body: string): string {
  // The messages of these two errors quote the whole payload, which may hold a file's content.
  if (/^AI_(JSONParse|TypeValidation)/.test(`${name}`)) return 'The stream could not be read.'
  // The SDK gives only the status line for an error in a form that it does not know.
  const quoted = /"(?:message|error|detail)"\s*:\s*"((?:[^"\\]|\\.)+)"/.exec(body)?.[1]
  return String((quoted && !body.includes(JSON.stringify(message)) ? quoted : message) || code || 'No reason given.')
}

/** Providers quote a wrong key back, whole or half masked. */
function redact(text: string, key = ''): string {
  const hidden = key.length > 3 ? text.replaceAll(key, '[key]') : text
  return hidden
    .slice(0, MESSAGE_CHARS)
    .replace(/\b(sk|xai)-[\w*.-]{6,}|\bAIza[\w-]{10,}|\w*\*{4,}\w+/g, '[key]')
    .replace(/\s+/g, ' ')
    .trim()
}

/** How long the provider asked to be left alone: in a header, in Gemini's RetryInfo, or as Anthropic's date of reset. */
function waitOf(headers: Record<string, string>, words: string): number | undefined {
  const after = headers['retry-after'] ?? ''
  const [, day, time] = /regain access on ([\d-]+) at ([\d:]+) UTC/.exec(words) ?? []
  const waits = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(words)?.[1]) * 1000,
    Date.parse(`${day}T${time}Z`) - Date.now(),
  ]
  const wait = waits.find(Number.isFinite)
  return wait === undefined ? undefined : Math.max(0, wait)
}
