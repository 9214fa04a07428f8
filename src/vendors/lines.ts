// Reading what a program prints. Each format is a schema of the fields that Baton uses, and the rest is passed over.
import type { Readable } from 'node:stream'
import * as z from 'zod'
import type { Json } from '../kernel/values.ts'

/** A field that Baton can do without is dropped if its form has changed, and its event is kept. */
export const ifValid = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined)

/** Anything else would poison the ledger, and no budget would hold. */
export const tokenCount = ifValid(z.int().nonnegative())
export const dollars = ifValid(z.number().nonnegative())

export const anyJson = z.custom<Json>().optional()

export const parseAs = <T>(schema: z.ZodType<T>, value: unknown): T | undefined =>
  schema.safeParse(value, { jitless: true }).data

export function parseLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  try {
    return line.startsWith('{') ? parseAs(schema, JSON.parse(line)) : undefined
  } catch {
    return undefined
  }
}

/** Not `node:readline`, which in Node 24 also ends a line at U+2028, and JSON may hold that as it is. */
export async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let begun = ''
  for await (const text of stream.setEncoding('utf8')) {
    const [first, ...others] = text.split('\n')
    const lines = [begun + first, ...others]
    begun = lines.pop()
    yield* lines
  }
  yield begun
}
