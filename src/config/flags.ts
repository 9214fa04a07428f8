import * as z from 'zod'
import { BatonError, refuseStrayOptions } from '../kernel/errors.ts'
import { SANDBOX_MODES } from '../kernel/scope.ts'

/** A positive amount, as a number or as text such as `500k` or `1h30m`. `none` is no limit. */
function amount(units: Record<string, number>, example: string) {
  const error = `Expected a positive amount such as ${example}, or none`
  const total = (text: string) => {
    const terms = [...text.matchAll(/(\d*\.?\d+) *([a-z]*) */gy)]
    if (terms.map(([term]) => term).join('') !== text) return Number.NaN
    return terms.reduce((sum, [, count, unit = '']) => sum + Number(count) * (units[unit] ?? Number.NaN), 0)
  }
  const fromText = (value: string) => {
    const text = value
      .trim()
      .toLowerCase()
      .replace(/^\$|_|,(?=\d{3}\b)/g, '')
    return text === 'none' ? null : total(text)
  }
  return z
    .union([z.number(), z.null(), z.string().transform(fromText)], { error })
    .pipe(z.number({ error }).positive({ error }).nullable())
}

/** A whole number, or its digits. */
export function count(least: number) {
  const error = `Expected a whole number of at least ${least}`
  return z
    .union([z.number(), z.string().regex(/^\d+$/, { error }).transform(Number)], { error })
    .pipe(z.int({ error }).min(least, { error }))
}

/** The options of a run, as the command line, the library and `config.json` all give them. */
export const flagsSchema = z
  .object({
    model: z.string().min(1),
    baseUrl: z.url({ protocol: /^https?$/, error: 'Expected an http or https URL, such as http://localhost:8000/v1' }),
    contextWindow: amount({ '': 1, k: 1e3, m: 1e6 }, '200k').transform((tokens) => tokens ?? undefined),
    agent: z.string().min(1),
    sandbox: z.enum(SANDBOX_MODES, { error: 'Expected read-only, workspace-write or full-access' }),
    network: z.boolean(),
    approvals: z.enum(['refuse', 'wait'], { error: 'Expected wait or refuse' }),
    setup: z.string(),
    budgetTokens: amount({ '': 1, k: 1e3, m: 1e6, b: 1e9 }, '500k or 2m'),
    budgetUsd: amount({ '': 1, k: 1e3 }, '20 or 0.50'),
    /** As a number, milliseconds. */
    budgetTime: amount({ ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 }, '90s, 45m or 1h30m'),
    concurrency: count(1),
    maxAgents: count(1),
    maxDepth: count(0),
    maxSteps: count(1),
  })
  .partial()

export type Flags = z.input<typeof flagsSchema>
export type ParsedFlags = z.output<typeof flagsSchema>

/** Checks options, and refuses one by the name of its flag. */
function parseOptions<Schema extends z.ZodObject>(schema: Schema, options: object): z.output<Schema> {
  refuseStrayOptions(Object.fromEntries(Object.entries(options).filter(([name]) => !Object.hasOwn(schema.shape, name))))
  const { data, error } = schema.safeParse(options, { jitless: true })
  if (!error) return data
  const name = String(error.issues[0]?.path[0])
  const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)
  const given = JSON.stringify(Reflect.get(options, name))
  throw new BatonError('invalid', `--${flag} cannot be ${given}. ${error.issues[0]?.message}.`)
}

export const parseFlags = (flags: Flags): ParsedFlags => parseOptions(flagsSchema, flags)

/** The option of this name as a count of at least 1. */
export const parseCount = (name: string, value: unknown): number | undefined =>
  parseOptions(z.object({ [name]: count(1).optional() }), { [name]: value })[name]
