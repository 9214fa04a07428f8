import * as z from 'zod'
import { count, flagsSchema } from '../config/flags.ts'
import { BatonError } from '../kernel/errors.ts'

const text = (error: string) => z.string({ error }).trim().min(1, { error })
/** One, or a list. */
const texts = (error: string) => z.preprocess((value) => [value ?? []].flat(), z.array(text(error)))

const requestSchema = z.strictObject({
  objective: text('Say what must hold at the end'),
  checks: texts('Expected a command').optional(),
  protect: texts('Expected a path or a glob').optional(),
  verifiers: count(0).nullish(),
  plan: z.boolean({ error: 'Expected true or false' }).nullish(),
  maxRounds: count(1).nullish(),
  budgetTokens: flagsSchema.shape.budgetTokens,
})

/** What a script and the command line each call an option. */
const FLAGS: Record<string, string> = {
  checks: '--check',
  protect: '--protect',
  verifiers: '--verifiers',
  maxRounds: '--max-rounds',
}

export function parseRequest(request: unknown): z.output<typeof requestSchema> {
  const { data, error } = requestSchema.safeParse(request, { jitless: true })
  if (data) return data
  const { path, message } = error.issues[0] ?? { path: [], message: error.message }
  const name = path[0]
  if (typeof name !== 'string')
    throw new BatonError('invalid', `${message}. A goal takes: ${Object.keys(requestSchema.shape).join(', ')}.`)
  const given = (request as Record<string, unknown>)[name] ?? ''
  if (name === 'objective' && !String(given).trim())
    throw new BatonError('invalid', `The objective is empty. ${message}.`)
  const option = FLAGS[name] ? `${name} (${FLAGS[name]})` : name
  throw new BatonError('invalid', `The goal's ${option} cannot be ${JSON.stringify(given)}. ${message}.`)
}

export const parseObjective = (objective: unknown): string => parseRequest({ objective }).objective
