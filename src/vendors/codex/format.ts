// The parts of the output of `codex exec --json` that Baton reads.
import * as z from 'zod'
import { anyJson, anyText, ifValid, tokenCount } from '../parsing.ts'

/** For a whole session. `input_tokens` includes the cached ones. */
export const totals = z.object({ input_tokens: tokenCount, cached_input_tokens: tokenCount, output_tokens: tokenCount })
export type Totals = z.output<typeof totals>

const failure = ifValid(z.object({ message: anyText }))
const anItem = z.object({ id: z.string(), status: anyText })

const item = z.discriminatedUnion('type', [
  anItem.extend({ type: z.literal('agent_message'), text: z.string() }),
  anItem.extend({ type: z.literal('command_execution'), command: anyText, aggregated_output: anyText }),
  anItem.extend({ type: z.literal('file_change'), changes: anyJson }),
  anItem.extend({ type: z.literal('web_search'), query: anyText }),
  anItem.extend({
    type: z.literal('mcp_tool_call'),
    server: z.string(),
    tool: z.string(),
    arguments: anyJson,
    result: ifValid(z.object({ content: z.array(z.object({ text: anyText })) })),
    error: failure,
  }),
])
export type Item = z.output<typeof item>

export const codexEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string().min(1) }),
  z.object({ type: z.literal(['item.started', 'item.completed']), item: ifValid(item) }),
  z.object({ type: z.literal('error') }),
  z.object({ type: z.literal('turn.completed'), usage: ifValid(totals) }),
  z.object({ type: z.literal('turn.failed'), error: failure }),
])

/** The body of an HTTP 400, which Codex passes on as its error message. */
export const refusalBody = z.object({ error: failure, detail: anyText })

export type CodexEvent = z.output<typeof codexEvent>
