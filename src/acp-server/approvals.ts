import type { AgentContext, PermissionOption, RequestPermissionRequest, ToolCall } from '@agentclientprotocol/sdk'
import { messageOf } from '../kernel/errors.ts'
import type { Question } from '../kernel/events.ts'
import type { RunEvent } from '../kernel/observers.ts'
import type { Baton } from '../library/baton.ts'
import type { Narrator } from './narrator.ts'
import { approvalCall } from './updates.ts'

/** There is no "always": an approval is for one command. */
const OPTIONS: PermissionOption[] = [
  { optionId: 'allow', name: 'Allow once', kind: 'allow_once' },
  { optionId: 'deny', name: 'Deny', kind: 'reject_once' },
]

interface Pending {
  task: string
  key: string
  call: ToolCall
  withdrawal: AbortController
}

/** Puts a run's requests for approval to the client. They are stored, so a person may also answer them elsewhere. */
export class Approvals {
  readonly #session: string
  readonly #baton: Baton
  readonly #client: AgentContext
  readonly #narrator: Narrator
  readonly #pending = new Map<string, Pending>()

  constructor(session: string, baton: Baton, client: AgentContext, narrator: Narrator) {
    this.#session = session
    this.#baton = baton
    this.#client = client
    this.#narrator = narrator
  }

  /** Puts a request to the client, unless the client has it already. */
  ask(task: string, question: Question): void {
    const call = approvalCall(task, question)
    if (this.#pending.has(call.toolCallId)) return
    const pending = { task, key: question.key, call, withdrawal: new AbortController() }
    this.#pending.set(call.toolCallId, pending)
    this.#narrator.call(call)
    this.#decide(pending).catch((error) => this.#narrator.note(messageOf(error), 'warning'))
  }

  follow(event: RunEvent): void {
    for (const pending of this.#pending.values()) {
      if (event.task !== pending.task) continue
      if (event.type === 'answered' && event.key === pending.key) this.#close(pending, event.value === true)
      else if (event.type === 'interrupted' || event.type === 'ended') this.#close(pending, false)
    }
  }

  /** The run has stopped. What is still open in it is asked again when it goes on. */
  withdraw(): void {
    for (const pending of this.#pending.values()) this.#close(pending, false)
  }

  /** Anything but a yes is a no: a dismissal, an unknown option, or a client that cannot ask. */
  async #decide({ task, key, call: toolCall, withdrawal: { signal } }: Pending): Promise<void> {
    const request: RequestPermissionRequest = { sessionId: this.#session, toolCall, options: OPTIONS }
    const asking = this.#client.request('session/request_permission', request, { cancellationSignal: signal })
    const outcome = (await asking.catch(() => undefined))?.outcome
    const allowed = outcome?.outcome === 'selected' && outcome.optionId === 'allow'
    if (!signal.aborted) await (allowed ? this.#baton.approve(task, key) : this.#baton.deny(task, key))
  }

  #close({ call, withdrawal }: Pending, allowed: boolean): void {
    this.#pending.delete(call.toolCallId)
    withdrawal.abort()
    this.#narrator.call({ ...call, status: allowed ? 'completed' : 'failed' })
  }
}
