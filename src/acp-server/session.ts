/*
 * A session is a run whose root is an agent, and a prompt is a message to it followed by `resume`. So a prompt lasts
 * until the whole tree is quiet, and between prompts the run has no owner: it spends nothing, a crash loses nothing,
 * and `baton chat` can take it over. Only a workflow's question ends a prompt while the run works on.
 */
import type { AgentContext, PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk'
import { BatonError } from '../kernel/errors.ts'
import type { Question } from '../kernel/events.ts'
import type { Baton } from '../library/baton.ts'
import type { RunHandle } from '../library/handle.ts'
import type { ResumeOptions } from '../library/resume.ts'
import { isLive, type RunSummary } from '../library/summary.ts'
import { Approvals } from './approvals.ts'
import { Narrator } from './narrator.ts'
import { questionText } from './updates.ts'
import { Meter } from './usage.ts'

interface Setting {
  baton: Baton
  client: AgentContext
  options: ResumeOptions & { cwd: string }
  takesNotices: boolean
}

type Asked = Question & { task: string }

export class Session {
  readonly #id: string
  readonly #baton: Baton
  readonly #options: Setting['options']
  readonly #narrator: Narrator
  readonly #approvals: Approvals
  readonly #meter: Meter
  /** The run is made by the first prompt, so a session that an editor opens and drops leaves nothing behind. */
  #stored = false
  #announced = false
  /** Set while this process works on the run. */
  #work?: { handle: RunHandle; stopped: Promise<RunSummary> }
  #turn?: Promise<PromptResponse>
  /** How the open prompt is to be cut short. */
  #halt?: 'interrupt' | 'pause'
  /** Makes the open prompt check again whether the run has stopped, asks something or is to be halted. */
  #wake = () => {}
  /** The question that the person was shown, and that their next message answers. */
  #asked?: Asked

  constructor(id: string, { baton, client, options, takesNotices }: Setting) {
    // A client that has gone closes the connection, and that pauses the run.
    const send = (update: SessionUpdate) =>
      void client.notify('session/update', { sessionId: id, update }).catch(() => {})
    this.#id = id
    this.#baton = baton
    this.#options = { ...options, attended: true }
    this.#narrator = new Narrator(id, options.cwd, { send, takesNotices })
    this.#approvals = new Approvals(id, baton, client, this.#narrator)
    this.#meter = new Meter(id, send)
  }

  /** Takes up a stored run, and starts no work. */
  async load({ replay }: { replay: boolean }): Promise<void> {
    const id = this.#id
    const { kind, cwd } = await this.#baton.summary(id)
    if (kind !== 'agent') throw new BatonError('invalid', `${id} is a ${kind}, and only an agent's run is a session.`)
    if (cwd !== this.#options.cwd) throw new BatonError('invalid', `${id} belongs to ${cwd}. Load it from that folder.`)
    this.#stored = true
    if (replay) for await (const event of this.#baton.events(id, { task: id })) this.#narrator.replay(event)
    this.#putQuestion(await this.#questions())
    this.#narrator.stopped()
  }

  async prompt(text: string): Promise<PromptResponse> {
    if (this.#turn) throw new BatonError('invalid', 'This session is still at work on a prompt. Cancel that first.')
    this.#halt = undefined
    this.#turn = this.#respond(text).finally(() => (this.#turn = undefined))
    return this.#turn
  }

  /** Ends the agent's turn for good. The tasks under it are only paused, since people cancel in order to add a word. */
  cancel(): void {
    this.#halt = 'interrupt'
    this.#wake()
  }

  /** Pauses the run as it is, in the middle of a turn too. */
  async close(): Promise<void> {
    this.#halt ??= 'pause'
    this.#wake()
    await this.#turn?.catch(() => {})
    await this.#pause()
  }

  async #pause(): Promise<void> {
    await this.#work?.handle.pause()
    await this.#work?.stopped
  }

  async #respond(text: string): Promise<PromptResponse> {
    const before = this.#stored ? await this.#deliver(text) : undefined
    const { handle, stopped } = this.#work ?? (await this.#start(text, before))
    let run: RunSummary | undefined
    void stopped.then((summary) => {
      run = summary
      this.#wake()
    })
    const respond = (stopReason: PromptResponse['stopReason']) => ({
      stopReason,
      usage: this.#meter.since(before?.usage),
    })

    while (!run && !this.#halt) {
      const changed = new Promise<void>((wake) => (this.#wake = wake))
      const open = await this.#questions()
      for (const each of open) if (each.kind === 'approval') this.#approvals.ask(each.task, each)
      if (this.#putQuestion(open)) return respond('end_turn')
      if (!run && !this.#halt) await changed
    }
    if (!run || this.#halt) {
      if (this.#halt === 'interrupt') await handle.interrupt()
      await this.#pause()
      return respond('cancelled')
    }
    if (run.status === 'completed') return respond('end_turn')
    const message = run.reason?.message ?? `${this.#id} is ${run.status}.`
    if (run.reason?.code !== 'round-limit') throw new BatonError('unavailable', message)
    this.#narrator.note(message, 'warning')
    return respond('max_turn_requests')
  }

  /** Posts the person's text to a stored run, as an answer or a message. Returns the run as it stood before. */
  async #deliver(text: string): Promise<RunSummary> {
    const id = this.#id
    const run = await this.#baton.summary(id)
    if (!this.#work && isLive(run.status))
      throw new BatonError('owned', `Another process is working on ${id}. Wait for it, or stop it: baton pause ${id}`)
    const asked = this.#asked
    if (asked && (await this.#questions()).some(({ task, key }) => task === asked.task && key === asked.key))
      await this.#baton.answer(asked.task, text, asked.key)
    else await this.#baton.send(id, text)
    return run
  }

  async #start(text: string, before?: RunSummary) {
    const id = this.#id
    const handle = await (before
      ? this.#baton.resume(id, this.#options)
      : this.#baton.run(text, { ...this.#options, id }))
    this.#stored = true
    this.#meter.begin(handle.contextWindow, before?.usage)
    handle.subscribe((event) => {
      this.#narrator.follow(event)
      this.#meter.follow(event)
      this.#approvals.follow(event)
      if (event.type === 'asked') this.#wake()
    })
    if (!this.#announced) {
      this.#narrator.note(handle.banner)
      for (const warning of handle.warnings) this.#narrator.note(warning, 'warning')
    }
    this.#announced = true
    const stopped = handle.result.finally(() => {
      this.#work = undefined
      this.#approvals.withdraw()
      this.#narrator.stopped()
    })
    return (this.#work = { handle, stopped })
  }

  async #questions(): Promise<Asked[]> {
    if (!(await this.#baton.summary(this.#id)).questions) return []
    const { tasks } = await this.#baton.status(this.#id)
    return tasks.flatMap(({ id, questions = [] }) => questions.map((question) => ({ ...question, task: id })))
  }

  /** Shows the first open question. Only one is shown at a time, so it is clear which the next message answers. */
  #putQuestion(open: Asked[]): Asked | undefined {
    this.#asked = open.find(({ kind }) => kind === 'question')
    if (this.#asked) this.#narrator.say(questionText(this.#asked.task, this.#asked))
    return this.#asked
  }
}
