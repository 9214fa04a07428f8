import type { IncomingHttpHeaders } from 'node:http'
import type { JsonSchema } from '../kernel/values.ts'
import type { Conversation, Dialect, Message } from './dialect.ts'
import { commonObjections } from './rules.ts'

/** A request to the scripted model. Nothing is parsed until a script asks for it. */
export class ScriptedRequest {
  /** When it arrived, by `performance.now()`. */
  readonly at = performance.now()
  readonly path: string
  readonly headers: IncomingHttpHeaders
  /** The body as it was sent. */
  readonly raw: Buffer
  readonly #dialect: Dialect
  #body?: Record<string, unknown>
  #read?: Conversation

  constructor(dialect: Dialect, path: string, headers: IncomingHttpHeaders, raw: Buffer) {
    this.#dialect = dialect
    this.path = path
    this.headers = headers
    this.raw = raw
  }

  get protocol(): Dialect['name'] {
    return this.#dialect.name
  }

  /** The size of the body. */
  get bytes(): number {
    return this.raw.length
  }

  get body(): Record<string, unknown> {
    this.#body ??= JSON.parse(this.raw.toString()) as Record<string, unknown>
    return this.#body
  }

  /** The id of the model that was asked for. */
  get model(): string {
    return /\/models\/(.+):/.exec(this.path)?.[1] ?? String(this.body.model)
  }

  get system(): string {
    return this.#conversation.system
  }

  /** All but the system prompt. A reply is one message, whatever parts it had. */
  get messages(): Message[] {
    return this.#conversation.messages
  }

  /** The text of the first message; of them all, if several come before the first reply. */
  get prompt(): string {
    const reply = this.messages.findIndex(isReply)
    return toldIn(reply < 0 ? this.messages : this.messages.slice(0, reply))
  }

  /** How many replies the history holds. */
  get step(): number {
    return this.messages.filter(isReply).length
  }

  /** All that users and tools have said. */
  get transcript(): string {
    return toldIn(this.messages)
  }

  /** What users and tools have said since the last reply. */
  get latest(): string {
    return toldIn(this.messages.slice(this.messages.findLastIndex(isReply) + 1))
  }

  /** The names of the tools on offer. */
  get tools(): string[] {
    return this.#conversation.tools.map(({ name }) => name)
  }

  /** The schema of `submit_result`, where it is on offer, directly or over MCP. */
  get schema(): JsonSchema | undefined {
    return this.#conversation.tools.find(({ name }) => /(^|_)submit_result$/.test(name))?.schema
  }

  /** Why the real endpoint would refuse it, if it would. */
  get objection(): string | undefined {
    try {
      const [first] = [...this.#dialect.objections(this.body, this.model), ...commonObjections(this.#conversation)]
      return first
    } catch (error) {
      return `The request is malformed: ${error}`
    }
  }

  get #conversation(): Conversation {
    this.#read ??= joinReplies(this.#dialect.read(this.body))
    return this.#read
  }
}

const isReply = ({ role }: Message) => role === 'assistant'
const toldIn = (messages: Message[]) => messages.flatMap((each) => (isReply(each) ? [] : each.text)).join('\n')

function joinReplies(conversation: Conversation): Conversation {
  const messages: Message[] = []
  for (const next of conversation.messages) {
    const last = messages.at(-1)
    if (last && isReply(last) && isReply(next)) {
      last.text += next.text
      last.calls.push(...next.calls)
    } else messages.push(next)
  }
  return { ...conversation, messages }
}
