// Steering runs from any process. A command is checked, stored, and carried out by the run's owner.
import { setTimeout as sleep } from 'node:timers/promises'
import { BatonError } from '../kernel/errors.ts'
import type { Command, Question } from '../kernel/events.ts'
import { hasEnded, type Json } from '../kernel/values.ts'
import type { Context } from './context.ts'
import { findTask, runOf, summary } from './inspect.ts'
import { isLive } from './summary.ts'

const RECEIPT_POLLS = 100
const RECEIPT_POLL_MS = 20
const CONVERSES = ['agent', 'goal']

export function controls(context: Context) {
  async function conversing(id: string, verb: string) {
    const task = await findTask(context, id)
    if (CONVERSES.includes(task.kind)) return task
    throw new BatonError(
      'invalid',
      `${id} is a ${task.kind}. Only an agent or a goal can be ${verb}; \`baton status ${runOf(id)}\` lists them.`,
    )
  }

  async function reply(
    task: string,
    kind: Question['kind'],
    answer: (question: Question) => Promise<Json>,
    key?: string,
  ) {
    const { questions = [] } = await findTask(context, task)
    const question = questions.find((each) => each.kind === kind && (key === undefined || each.key === key))
    if (!question)
      throw new BatonError(
        'invalid',
        `${task} has no open ${kind}. \`baton status ${runOf(task)}\` shows what waits for you.`,
      )
    await post(context, runOf(task), { type: 'answer', task, key: question.key, value: await answer(question) })
  }

  return {
    /** The message joins the agent's next step, or with `nextTurn` waits until it has answered. */
    async send(task: string, text: string, { nextTurn = false } = {}): Promise<void> {
      if (!text.trim()) throw new BatonError('invalid', 'The message is empty.')
      if ((await conversing(task, 'sent a message')).status === 'stopping')
        throw new BatonError('invalid', `${task} is being stopped. Send the message once it has ended.`)
      await post(context, runOf(task), { type: 'send', task, text, delivery: nextTurn ? 'turn' : 'step' })
    },
    /** Answers the task's oldest open question, or the one with this key. Text is read as JSON if the schema needs it. */
    answer: (task: string, value: Json, key?: string) =>
      reply(task, 'question', (question) => fitted(question, value), key),
    approve: (task: string, key?: string) => reply(task, 'approval', async () => true, key),
    deny: (task: string, key?: string) => reply(task, 'approval', async () => false, key),
    /** Ends the current turn. The inbox and the children stay. */
    async interrupt(task: string): Promise<void> {
      await conversing(task, 'interrupted')
      await post(context, runOf(task), { type: 'interrupt', task })
    },
    async pause(run: string): Promise<void> {
      const here = context.live.get(run)?.run
      if (here) return here.pause(here.pausedByPerson)
      const { status } = await summary(context, run)
      if (isLive(status) || status === 'interrupted') await post(context, run, { type: 'pause' })
    },
    /** Stops a task and all under it. */
    async cancel(task: string): Promise<void> {
      const { status } = await findTask(context, task)
      if (!hasEnded(status) || task === runOf(task)) await post(context, runOf(task), { type: 'cancel', task })
    },
  }
}

async function fitted({ schema }: Question, value: Json): Promise<Json> {
  if (!schema) return value
  const { mismatch } = await import('../agent/schema.ts')
  if (!(await mismatch(schema, value))) return value
  const parsed = typeof value === 'string' ? parseOrKeep(value) : value
  const wrong = await mismatch(schema, parsed)
  if (wrong) throw new BatonError('invalid', `The answer does not fit ${JSON.stringify(schema)}. ${wrong}`)
  return parsed
}

function parseOrKeep(text: string): Json {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** Stores a command, and gives its owner a moment to carry it out. With no owner, this process does so itself. */
async function post(context: Context, run: string, command: Command): Promise<void> {
  const store = await context.store()
  const mail = await store.post(run, command)
  for (let poll = 0; poll < RECEIPT_POLLS; poll++) {
    const here = context.live.get(run)?.run
    if (here) await here.mailbox.read()
    else if (!(await store.run(run))?.owned) await (await import('./tend.ts')).tend(context, run)
    if (!(await store.mail(run)).some(({ id }) => id === mail)) return
    await sleep(RECEIPT_POLL_MS)
  }
}
