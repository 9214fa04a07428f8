// The parts of an ACP agent's updates that Baton reads. The SDK's own schemas would refuse a kind that is new.
import * as z from 'zod'
import { anyJson, anyText, dollars, ifValid, tokenCount } from '../parsing.ts'

const content = z.object({ type: z.string(), text: anyText })

const toolCall = z.object({
  sessionUpdate: z.literal(['tool_call', 'tool_call_update']),
  toolCallId: z.string(),
  name: anyText,
  title: anyText,
  kind: anyText,
  status: anyText,
  rawInput: anyJson,
  content: ifValid(z.array(z.object({ type: z.string(), content: ifValid(content) }))),
})

export const notification = z.object({
  sessionId: z.string(),
  update: z.discriminatedUnion('sessionUpdate', [
    z.object({ sessionUpdate: z.literal(['agent_message_chunk', 'agent_thought_chunk']), messageId: anyText, content }),
    toolCall,
    z.object({
      sessionUpdate: z.literal('usage_update'),
      used: tokenCount,
      cost: ifValid(z.object({ currency: z.literal('USD'), amount: dollars })),
    }),
  ]),
})

/** Sent with the answer to a prompt, though it is not yet in the stable protocol. */
export const reportedUsage = z.object({
  inputTokens: tokenCount,
  outputTokens: tokenCount,
  thoughtTokens: tokenCount,
  cachedReadTokens: tokenCount,
  cachedWriteTokens: tokenCount,
})

export type ToolCall = z.output<typeof toolCall>
export type ReportedUsage = z.output<typeof reportedUsage>
