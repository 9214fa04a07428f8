// What a script may ask for. Its requests are checked here, once.
import { hash } from 'node:crypto'
import * as z from 'zod'
import { BatonError } from '../kernel/errors.ts'
import { LIMITS, type Limits, LONGEST_TIMER_MS } from '../kernel/limits.ts'
import { EFFORTS } from '../kernel/scope.ts'
import { isJsonObject, type Json, type JsonSchema, PAUSE_CODES } from '../kernel/values.ts'
import type { Act, Called } from './vm/protocol.ts'

const text = z.string().regex(/\S/, 'Expected some text')
const title = z.union([z.string(), z.number().transform(String)], { error: 'Expected text' })
const timeoutMs = z
  .number()
  .positive()
  .transform((ms) => Math.min(ms, LONGEST_TIMER_MS))
const schema = z.custom<JsonSchema>(isJsonObject, 'Expected a JSON Schema object')
const anything = z.custom<Json>()
const flatName = z
  .string()
  .regex(/^(?!\.\.?$)[^/\\\p{Cc}]{1,80}$/u, 'Expected a file name of up to 80 characters, with no folder')

const COMMON = { label: title, phase: title, cache: z.boolean() }

/** These say how a call is shown, kept and waited for, and are no part of what it asks for. */
const INCIDENTAL = new Set([...Object.keys(COMMON), 'timeoutMs'])

const OPTIONS = {
  agent: z
    .object({
      ...COMMON,
      schema,
      timeoutMs,
      model: text,
      agentType: text,
      apply: z.boolean(),
      readOnly: z.boolean(),
      effort: z.enum([...EFFORTS, 'max']).transform((effort) => (effort === 'max' ? 'xhigh' : effort)),
      isolation: z.literal('worktree'),
      tools: z.union([z.array(z.string()), z.string().transform((list) => list.split(/,(?![^(]*\))/))]),
    })
    .partial(),
  sh: z.object({ ...COMMON, timeoutMs, idempotent: z.boolean() }).partial(),
  ask: z.object({ schema, cache: COMMON.cache }).partial(),
  // The goal's kind checks these values itself.
  goal: z
    .object({
      ...COMMON,
      checks: anything,
      protect: anything,
      verifiers: anything,
      plan: anything,
      maxRounds: anything,
      budgetTokens: anything,
    })
    .partial(),
}

const reference = z.union([text, z.object({ scriptPath: text })], { error: 'Expected a name or { scriptPath }' })

const requestSchema = z.discriminatedUnion('op', [
  z.object({ op: z.literal('agent'), prompt: text, options: OPTIONS.agent }),
  z.object({ op: z.literal('sh'), command: text.regex(/^[^\0]*$/, 'Expected no NUL'), options: OPTIONS.sh }),
  z.object({ op: z.literal('ask'), question: text, options: OPTIONS.ask }),
  z.object({ op: z.literal('goal'), objective: text, options: OPTIONS.goal }),
  z.object({ op: z.literal('pause'), code: z.enum(PAUSE_CODES), message: text }),
  z.object({ op: z.literal('gitDiff'), since: text.nullish() }),
  z.object({ op: z.literal('workflow'), workflow: reference }),
  z.object({ op: z.literal('limit'), name: z.enum(Object.keys(LIMITS) as (keyof Limits)[]) }),
  z.object({ op: z.literal('scratch.write'), name: flatName, text: z.string() }),
  z.object({ op: z.literal('scratch.read'), name: flatName }),
])

type AnyRequest = z.output<typeof requestSchema>
export type Request<Op extends AnyRequest['op'] = AnyRequest['op']> = Extract<AnyRequest, { op: Op }>

export const timeoutOf = (request: Request): number | undefined =>
  request.op === 'agent' || request.op === 'sh' ? request.options.timeoutMs : undefined

/** Scripts often give null or "" for an option that they mean to leave out. */
const meant = (options: Record<string, Json>) =>
  Object.entries(options).filter(([, value]) => value !== null && value !== '')

const actsSchema = z.array(
  z.discriminatedUnion('type', [
    z.object({
      type: z.literal('call'),
      phase: z.string().optional(),
      after: z.int(),
      stack: z.string(),
      request: z.custom<Called['request']>(isJsonObject),
    }),
    z.object({ type: z.literal('phase'), title: z.string() }),
    z.object({ type: z.literal('log'), text: z.string(), level: z.enum(['info', 'warning']) }),
    z.object({ type: z.literal('abandon'), calls: z.array(z.int()) }),
    z.object({ type: z.literal('return'), value: anything.optional() }),
    z.object({
      type: z.literal('fail'),
      message: z.string(),
      stack: z.string().optional(),
      code: z.enum(['script', 'invalid', 'limit']),
    }),
  ]),
)

/** Baton's code in the sandbox shares its built-ins with the script, so not even the form of a report is trusted. */
export function readActs(acts: Act[]): Act[] {
  const { data } = actsSchema.safeParse(acts, { jitless: true })
  if (data) return data
  throw new BatonError('script', 'The script changed a built-in, such as Object.prototype, that its calls depend on.')
}

/** Throws if an argument is bad. An option that Baton does not know is only told to `warn`. */
export function readRequest({ request }: Called, warn: (text: string) => void): Request {
  const { op } = request
  const given = request.options ?? {}
  let options: unknown = given
  if (op in OPTIONS && isJsonObject(given)) {
    const { shape } = OPTIONS[op as keyof typeof OPTIONS]
    for (const [name] of meant(given))
      if (!Object.hasOwn(shape, name))
        warn(`${op}() ignores the option ${JSON.stringify(name)}. It takes: ${Object.keys(shape).join(', ')}.`)
    options = Object.fromEntries(meant(given))
  }
  const { data, error } = requestSchema.safeParse({ ...request, options }, { jitless: true })
  if (data) return data
  const faults = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}.`)
  throw new BatonError('invalid', `Bad arguments to ${op}(). ${faults.join(' ')}`)
}

/** Equal for two requests that ask for the same thing. Requests come unchecked, since a replay does not check them. */
export function digestOf({ options, ...request }: Called['request'], salt = ''): string {
  const asked = meant(isJsonObject(options) ? options : {}).filter(([name]) => !INCIDENTAL.has(name))
  const json = JSON.stringify([salt, request, asked.sort(([a], [b]) => (a < b ? -1 : 1))])
  return hash('sha256', json, 'base64url').slice(0, 16)
}
