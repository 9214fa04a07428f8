// Sorts what went wrong with a request by what can be done about it. Providers agree on statuses only in part, so their
// wording counts too.
import type { Endpoint } from './providers.ts'

export type Fault = { message: string; diagnostic?: string } & (
  | { kind: 'passing'; busy?: boolean; waitMs?: number } // trying again may help
  | { kind: 'empty' } // the model finished, and said nothing
  | { kind: 'effort' } // the model has no setting for effort
  | { kind: 'setup'; remedy: string } // no request will work until a person acts
  | { kind: 'context-length' | 'stale-reasoning' | 'refusal' | 'model-error' } // this request will never work
)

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

const anyOf = (...phrases: string[]) => new RegExp(phrases.join('|'), 'i')

const TOO_LONG = anyOf(
  'context[_ ](length|window|size|limit)',
  '(prompt|input) is too long',
  'maximum prompt length',
  'input token count.*exceeds',
  'input tokens exceed',
  'exceeded model token limit',
  'reduce the length of the messages',
)
/** Not "billing" or "quota": Gemini uses both words for an ordinary rate limit. */
const NO_CREDIT = anyOf(
  'credit balance',
  'insufficient[_ ](quota|balance|credits|funds)',
  'billing_(error|hard_limit|not_active)',
  '(out of|available|any|no) credits',
  'spending (limit|cap)',
  'specified (workspace )?API usage limits',
)
const BAD_KEY = anyOf('api.key (not valid|expired)', '(incorrect|invalid).api.key', 'API_KEY_INVALID')
const BAD_MODEL = anyOf(
  'model_not_found',
  String.raw`\bmodel( \S+)? (is |was |does )?not (found|exist)`,
  '(unknown|invalid|not a valid) model',
  'does not support tools',
)
const NO_EFFORT = anyOf('reasoning.?effort', 'does not support thinking', 'thinking.level', 'reasoning summar')
/** Reasoning is signed for one model, one account or one exact history, and is refused with any other. */
const STALE_REASONING = anyOf(
  'bound to a different conversation',
  'invalid .?(signature|data).? in .?(redacted_)?thinking',
  'thinking.? blocks.*cannot be modified',
  'encrypted.content',
  'thought.?signature',
)
const NOT_ELIGIBLE = anyOf(
  'location is not supported',
  'not available in your country',
  'must be verified to (stream|use)',
)
const MODERATED = anyOf('moderation', 'flagged', 'content.(policy|filter)')
const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|EPROTO|ERR_SSL_WRONG/

const MESSAGE_CHARS = 500

export function faultOf(error: unknown, endpoint?: Endpoint): Fault {
  const thrown: Thrown = typeof error === 'object' && error ? error : { message: error }
  const { responseHeaders: headers = {}, responseBody = '' } = thrown
  const root = rootOf(thrown)
  const status = statusOf(thrown)
  const explanation = explanationOf(root, responseBody)
  const words = `${explanation} ${thrown.code} ${thrown.type} ${responseBody.slice(0, 4096)}`
  const said = redact(`${status ? `HTTP ${status}: ` : ''}${explanation}`, endpoint?.apiKey)
  const facts = [thrown.name, status, root.code, headers['request-id'] ?? headers['x-request-id']]
  const fault = { message: said, diagnostic: redact(facts.filter(Boolean).join(' '), endpoint?.apiKey) }
  const setup = (remedy: string): Fault => ({ ...fault, kind: 'setup', remedy })
  const address = endpoint ? `the base URL (${new URL(endpoint.baseURL).origin})` : 'its address'

  const waitMs = waitOf(headers, words)
  if (waitMs === undefined && (status === 402 || NO_CREDIT.test(words))) return setup('Add credit to the account')
  // OpenAI answers 429 to a request that is larger than a whole minute's allowance.
  if (status === 413 || (status === 429 ? /request too large/i : TOO_LONG).test(words))
    return { ...fault, kind: 'context-length' }
  if (UNTRUSTED.test(String(root.code)))
    return setup(`Check ${address}; for a private certificate authority, set NODE_EXTRA_CA_CERTS`)
  if (root.code === 'ECONNREFUSED' || root.code === 'ENOTFOUND')
    return { ...fault, kind: 'passing', message: `${said}; check ${address} and that the server is running` }
  if (!status && /^AI_(Invalid(Prompt|Argument)|Unsupported)/.test(`${thrown.name}`))
    return { ...fault, kind: 'model-error' }
  if (thrown.name === 'AI_LoadAPIKeyError') return setup('Give the model a key')

  const busy = status === 429 || status === 503 || status === 529
  if (busy || !status || status >= 500 || status === 408 || (waitMs !== undefined && NO_CREDIT.test(words)))
    return { ...fault, kind: 'passing', busy: busy || waitMs !== undefined, waitMs }
  if (STALE_REASONING.test(words)) return { ...fault, kind: 'stale-reasoning' }
  if (NOT_ELIGIBLE.test(words)) return setup('Use another account or model')
  if (MODERATED.test(words)) return { ...fault, kind: 'refusal' }
  if (status === 402) return setup('Add credit to the account')
  if (status === 407) return setup('Check the user and password in HTTPS_PROXY')
  if (status === 401 || status === 403 || BAD_KEY.test(words))
    return setup(`Check the key${endpoint ? ` in ${endpoint.keyVariable}` : ''} and what it may use`)
  if (status < 400 || status === 404 || status === 405 || BAD_MODEL.test(words))
    return setup(`Check the model's name (--model) and ${address}, which usually ends in /v1`)
  return { ...fault, kind: NO_EFFORT.test(words) ? 'effort' : 'model-error' }
}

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
  // These quote the whole payload.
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
