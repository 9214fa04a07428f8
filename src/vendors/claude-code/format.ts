// The parts of Claude Code's `stream-json` output that Baton reads.
import * as z from 'zod'
import { anyJson, anyText, dollars, ifValid, tokenCount } from '../parsing.ts'

/** `input_tokens` leaves out the cached ones. */
const counts = z.object({
  input_tokens: tokenCount,
  cache_read_input_tokens: tokenCount,
  cache_creation_input_tokens: tokenCount,
  output_tokens: tokenCount,
})

const parts = z.array(z.object({ type: z.string(), text: anyText }))

const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: anyJson }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: ifValid(z.union([z.string(), parts])),
    is_error: ifValid(z.boolean()),
  }),
])

const piece = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message_start'), message: z.object({ model: z.string(), usage: ifValid(counts) }) }),
  z.object({ type: z.literal('content_block_delta'), delta: z.object({ text: anyText }) }),
  z.object({
    type: z.literal('message_delta'),
    usage: ifValid(counts),
    delta: ifValid(z.object({ stop_reason: anyText })),
  }),
  z.object({ type: z.literal('message_stop') }),
])

const modelTotals = z.object({
  inputTokens: tokenCount,
  cacheReadInputTokens: tokenCount,
  cacheCreationInputTokens: tokenCount,
  outputTokens: tokenCount,
  costUSD: dollars,
})

export const claudeEvent = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    session_id: anyText,
    model: anyText,
    mcp_servers: ifValid(z.array(z.object({ name: z.string(), status: z.string() }))),
    error: anyText,
    content: anyText,
  }),
  z.object({ type: z.literal('stream_event'), event: ifValid(piece) }),
  z.object({
    type: z.literal(['assistant', 'user']),
    message: z.object({ content: z.array(ifValid(block)) }),
    error: anyText,
  }),
  z.object({
    type: z.literal('result'),
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().nullish(),
    errors: ifValid(z.array(z.string())),
    stop_reason: anyText,
    api_error_status: ifValid(z.int()),
    /** For the whole session. */
    modelUsage: ifValid(z.record(z.string(), modelTotals)),
  }),
])

export type ClaudeEvent<Type = string> = z.output<typeof claudeEvent> & { type: Type }
export type Block = z.output<typeof block>
export type Counts = z.output<typeof counts>
export type Piece = z.output<typeof piece>
