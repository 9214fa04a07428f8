import * as z from 'zod'
import { inOrder } from '../agent/delegation.ts'
import type { AgentSpec } from '../agent/spec.ts'
import { defineTool, type ToolContext } from '../agent/tool.ts'
import { BatonError } from '../kernel/errors.ts'

const message = z.string().refine((text) => text.trim(), 'The message is empty')

/** An inbox hears from many tasks, and a call's key is unique only within one. */
const letterKey = ({ task, key }: ToolContext) => `${task.id}:${key}`

export const sendMessage = defineTool({
  name: 'send_message',
  description: 'Give one of your subagents more to do, also after it has ended. You are told its answer.',
  effect: 'delegate',
  input: z.object({
    id: z.string(),
    message,
    steer: z.boolean().optional().describe('Redirect its present work, instead of following it'),
  }),
  run: ({ id, message: text, steer }, context) =>
    inOrder(context.task, async () => {
      await checkRecipient(id, context)
      await context.task.send(id, { text, delivery: steer ? 'step' : 'turn', key: letterKey(context) })
      return `Sent to task ${id}. You will be told when it has answered.`
    }),
})

async function checkRecipient(id: string, { task, services }: ToolContext): Promise<void> {
  const { kind } = task.own(id, 'child')
  if (kind !== 'agent') throw new BatonError('invalid', `${id} is a ${kind}. Only a subagent takes messages.`)
  const { provider } = await task.run.tree.use(id, ({ spec }) => spec as AgentSpec)
  if (!(await services.provider(provider)).capabilities.followUps)
    throw new BatonError('unsupported', `Agents on ${provider} take no follow-ups. Start a new subagent.`)
}

export const report = defineTool({
  name: 'report',
  description: 'Tell your parent something that cannot wait for your last reply. You carry on, and get no answer.',
  effect: 'delegate',
  input: z.object({ message }),
  offered: ({ record: { parent }, run }) => parent !== null && run.tree.get(parent).kind === 'agent',
  run: ({ message: text }, context) =>
    inOrder(context.task, async () => {
      await context.task.report({ text, delivery: 'step', key: letterKey(context) })
      return 'Reported.'
    }),
})
