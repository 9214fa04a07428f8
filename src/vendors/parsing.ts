// Reading what a program prints. Each format is a schema of the fields that Baton uses, and the rest is passed over.
import type { Readable } from 'node:stream'
import * as z from 'zod'
import type { Json } from '../kernel/values.ts'

/** A field that Baton can do without is dropped if its form has changed, and its event is kept. */
export const ifValid = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined)

/** A count or a cost that is negative or no number would corrupt the ledger, and then no budget would hold. */
export const tokenCount = ifValid(z.int().nonnegative())
export const dollars = ifValid(z.number().nonnegative())

export const anyText = ifValid(z.string())
export const anyJson = z.custom<Json>().optional()

/** Without `jitless`, zod would compile each schema, which costs more than a turn's few events save. */
export const parseAs = <T>(schema: z.ZodType<T>, value: unknown): T | undefined =>
  schema.safeParse(value, { jitless: true }).data

export function parseLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  try {
    return line.startsWith('{') ? parseAs(schema, JSON.parse(line)) : undefined
  } catch {
    return undefined
  }
}

/** `node:readline` will not do: in Node 24 it also ends a line at U+2028, which a JSON string may hold unescaped. */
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
