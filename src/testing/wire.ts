// What the dialects write their replies with.
import { createHash } from 'node:crypto'

export const data = (value: object): string => `data: ${JSON.stringify(value)}\n\n`
export const event = (type: string, fields: object = {}): string => `event: ${type}\n${data({ type, ...fields })}`

/** Stands in for a provider's signature: it shows whether reasoning came back as it was sent. */
export const sign = (text: string): string => createHash('sha256').update(text).digest('base64')
