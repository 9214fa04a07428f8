import type { Event, Message, Notice } from '../kernel/events.ts'
import { hasEnded, type Json, type Outcome } from '../kernel/values.ts'
import type { Workspace } from '../workspace/types.ts'
import type { AgentTask } from './spec.ts'

export const textOf = (value: Json | undefined): string =>
  typeof value === 'string' ? value : value === undefined ? '' : JSON.stringify(value)

/** Sets another's words apart. They cannot close the tag, so they never pass for Baton's own. */
export const quote = (tag: string, text: string): string =>
  `<${tag}>\n${text.replace(new RegExp(`<(?=\\s*/\\s*${tag})`, 'gi'), '&lt;')}\n</${tag}>`

/** How a task ended, for a model. `output` is its value or a preview of it. */
export function describeEnding(task: string, label: string, outcome: Outcome, output: string): string {
  const how = outcome.status === 'completed' ? 'completed.' : `${outcome.status}: ${outcome.reason.message}`
  const head = `Task ${task} (${JSON.stringify(label)}) ${how}${outcome.note ? ` ${outcome.note}` : ''}`
  return output ? `${head}\n${quote('output', output)}` : head
}

const bodyOf = ({ notice, text }: Message) => (notice ? textOf(notice.outcome.value) : text)
const describeNotice = ({ task, label, outcome }: Notice, body: string) => describeEnding(task, label, outcome, body)

function render(message: Message, body: string): string {
  const { source, notice, n } = message
  switch (source.from) {
    case 'runtime':
      return `[Baton] ${notice ? describeNotice(notice, body) : body}`
    case 'child':
      return `[Baton] Task ${source.task} reports:\n${quote('report', body)}`
    case 'parent':
      // The first message is the agent's task, and needs no label.
      return n === 1 ? body : `[From your parent]\n${body}`
    default:
      return body
  }
}

/** The messages that a `heard` event names, and each as a model reads it. */
export function readHeard(log: readonly Event[], heard: Event<'heard'>): { message: Message; text: string }[] {
  return heard.messages.map((n) => {
    const message = log[n] as Message
    return { message, text: render(message, heard.previews?.[n] ?? bodyOf(message)) }
  })
}

/** Whether a message tells the agent what to do, as against what has happened. */
export const instructs = ({ source }: Message): boolean => source.from !== 'runtime' && source.from !== 'child'

/** Moves messages into the history. Instructions go in whole, and anything else that is large as a preview. */
export function hear(task: AgentTask, workspace: Workspace, messages: readonly Message[]): void {
  const previews = messages
    .filter((message) => !instructs(message) && bodyOf(message).length > task.run.settings.limits.resultChars)
    .map((message) => [message.n, workspace.preview(bodyOf(message))])
  task.hear(messages, previews.length ? Object.fromEntries(previews) : undefined)
}

/** What joins a step that is about to be taken anyway. */
export const forNextStep = (task: AgentTask): Message[] => task.inbox.filter(({ delivery }) => delivery !== 'turn')

/** Whether the agent's last answer is not yet its last word: a child is at work, or has something to tell it. */
export const expectsMore = (task: AgentTask): boolean =>
  task.inbox.some(({ delivery }) => delivery === 'step') ||
  task.children.some(({ service, status }) => !service && !hasEnded(status))
