import { randomUUID } from 'node:crypto'
import type { SessionUpdate, ToolCall } from '@agentclientprotocol/sdk'
import type { Event } from '../kernel/events.ts'
import type { RunEvent } from '../kernel/observers.ts'
import { type Entry, transcriber } from '../library/transcript.ts'
import { chunk, endingCall, toolCall } from './updates.ts'

export interface Audience {
  send(update: SessionUpdate): void
  /** The client has a place for Baton's own words. */
  takesNotices: boolean
}

/** Tells a client what a run's root agent says and does. It sends each thing once, since nothing can be taken back. */
export class Narrator {
  readonly #run: string
  readonly #cwd: string
  readonly #audience: Audience
  readonly #transcribe = transcriber()
  readonly #calls = new Set<string>()
  readonly #openCalls = new Set<string>()
  /** Text that was streamed, and that no committed reply has yet accounted for. */
  #streamed = ''
  #message = randomUUID()
  /** The id of the agent's message, if that was the last thing sent. */
  #lastSent?: string

  constructor(run: string, cwd: string, audience: Audience) {
    this.#run = run
    this.#cwd = cwd
    this.#audience = audience
  }

  /** An event of the root's from before the session was loaded. Only here are the person's own words sent. */
  replay(event: Event): void {
    for (const entry of this.#transcribe(event)) {
      if (entry.type === 'message' && entry.source.from === 'person')
        this.#send(chunk('user_message', entry.text, entry.id))
      else if (entry.type !== 'note') this.#tell(entry)
    }
  }

  follow(event: RunEvent): void {
    // A script may log each of a thousand steps. As notices they would each ask for attention, so they go as thoughts.
    if (event.type === 'said' && event.level === 'info') this.#send(chunk('agent_thought', `${event.text}\n`))
    else if (event.type === 'said') this.note(event.text, event.level)
    else if (event.type === 'noted') this.#plan(event)
    else if (event.task !== this.#run) return
    else if (event.type === 'text') this.#stream(event.text, event.restart)
    else if ('seq' in event) {
      for (const entry of this.#transcribe(event)) this.#tell(entry)
      if (event.type === 'agent.reply' || event.type === 'agent.answer') this.#endMessage()
    }
  }

  /** Baton's words are never part of the agent's message, which a program may take for its answer. */
  note(text: string, severity: 'info' | 'warning' = 'info'): void {
    const { takesNotices } = this.#audience
    this.#send(takesNotices ? { sessionUpdate: 'notice', severity, title: text } : chunk('agent_thought', `${text}\n`))
  }

  /** Sends a whole message in the agent's name. */
  say(text: string): void {
    this.#endMessage()
    this.#write(text)
    this.#endMessage()
  }

  call(call: ToolCall): void {
    const { toolCallId: id, status } = call
    if (status === 'pending' || status === 'in_progress') this.#openCalls.add(id)
    else this.#openCalls.delete(id)
    this.#send(
      this.#calls.has(id) ? { ...call, sessionUpdate: 'tool_call_update' } : { ...call, sessionUpdate: 'tool_call' },
    )
    this.#calls.add(id)
  }

  /** Call it when the run stops. It fails the calls that are open, which the client would show as running for ever. */
  stopped(): void {
    for (const toolCallId of this.#openCalls)
      this.#send({ sessionUpdate: 'tool_call_update', toolCallId, status: 'failed' })
    this.#openCalls.clear()
    this.#endMessage()
    this.#lastSent = undefined
  }

  #tell(entry: Entry): void {
    if (entry.type === 'reply') this.#reply(entry.text)
    else if (entry.type === 'call') this.call(toolCall(entry, this.#cwd))
    else if (entry.type === 'notice') this.call(endingCall(entry.id, entry.child))
    else if (entry.type === 'note') this.note(entry.text, entry.level)
    // Reasoning is not streamed, and would come after the text that it led to.
    else if (entry.type === 'reasoning' && !this.#streamed) this.#send(chunk('agent_thought', entry.text))
  }

  #stream(text: string, restart?: true): void {
    if (restart) {
      this.#endMessage()
      this.note('The reply was cut off, and is asked for again.', 'warning')
    }
    this.#streamed += text
    if (text) this.#write(text)
  }

  /** Sends a committed reply, unless it was streamed. */
  #reply(text: string): void {
    const at = this.#streamed.indexOf(text.trim())
    if (at < 0) this.say(text)
    else this.#streamed = this.#streamed.slice(at + text.trim().length)
  }

  #plan({ facts: { goal } }: Event<'noted'>): void {
    if (!goal?.checklist.length) return
    const entries = goal.checklist.map(
      ({ text, done }) => ({ content: text, priority: 'medium', status: done ? 'completed' : 'pending' }) as const,
    )
    this.#send({ sessionUpdate: 'plan', entries })
  }

  #write(text: string): void {
    // A client that knows no message ids would run two messages together, so a blank line goes between them.
    if (this.#lastSent && this.#lastSent !== this.#message) this.#send(chunk('agent_message', '\n\n', this.#lastSent))
    this.#send(chunk('agent_message', text, this.#message))
    this.#lastSent = this.#message
  }

  #endMessage(): void {
    this.#streamed = ''
    this.#message = randomUUID()
  }

  #send(update: SessionUpdate): void {
    if (update.sessionUpdate === 'user_message_chunk' || update.sessionUpdate === 'tool_call') {
      this.#lastSent = undefined
      this.#message = randomUUID()
    }
    this.#audience.send(update)
  }
}
