import { BatonError } from '../kernel/errors.ts'
import { retireUnused } from './attempts.ts'
import { timeoutOf } from './calls.ts'
import type { Result } from './events.ts'
import { refuseAt } from './failure.ts'
import { budgetOf } from './journal.ts'
import { abandon, answerAtOnce, begin, isInstant } from './perform.ts'
import { type Call, Reuse, stillHolds } from './reuse.ts'
import type { Scene } from './scene.ts'
import { DEADLOCK } from './vm/protocol.ts'

/**
 * The calls that have no result in the journal yet. Each is answered from an earlier pass or by doing it, and nothing
 * new is begun while a saved answer waits to be delivered.
 */
export class OpenCalls {
  readonly #scene: Scene
  readonly #reuse: Reuse
  /** By number. */
  readonly #open = new Map<number, Call>()
  /** Those that have not been begun. */
  #queued: Call[] = []
  /** Results that wait to be written. */
  readonly #instant: [Call, Result][] = []
  readonly #fresh: [Call, Result][] = []
  #madeRoom = false
  #failure?: { error: unknown }
  #wake = () => {}

  constructor(scene: Scene) {
    this.#scene = scene
    this.#reuse = new Reuse(scene.journal)
  }

  async add(call: Call): Promise<void> {
    const { task, services, journal, scratch } = this.#scene
    const { request } = call
    this.#open.set(call.number, call)
    const saved = request.op.startsWith('scratch.') ? undefined : journal.saved.get(call.id)
    if (saved && stillHolds(saved, call, journal)) this.#reuse.claim(call, saved)
    else if (isInstant(request)) this.#instant.push([call, await answerAtOnce(services, task.scope, scratch, request)])
    else this.#queued.push(call)
  }

  async abandon(numbers: number[]): Promise<void> {
    for (const call of numbers.flatMap((number) => this.#open.get(number) ?? [])) {
      this.#open.delete(call.number)
      await abandon(this.#scene, call)
    }
  }

  /** Writes the next results to the journal, waiting for one if there is none. */
  async journalMore(): Promise<void> {
    const { task, journal } = this.#scene
    const reusing = journal.saved.size > 0
    if (reusing && (this.#instant.length || (await this.#journalSaved()))) return this.#journal(this.#instant.splice(0))

    await this.#beginQueued()
    while (!this.#instant.length && !this.#fresh.length) {
      if (this.#failure) throw this.#failure.error
      if (!this.#open.size) throw new BatonError('script', DEADLOCK)
      // Made before anything is awaited, so that a result which comes meanwhile is not missed.
      const woken = new Promise<void>((wake) => (this.#wake = wake))
      await this.#pauseIfOnlyQuestionsRemain()
      await task.attempt.until(woken)
    }
    // One fresh result may lead the script to saved ones, and those come before the next.
    this.#journal([...this.#instant.splice(0), ...this.#fresh.splice(0, reusing ? 1 : this.#fresh.length)])
  }

  /** For when the script has returned. */
  async close(): Promise<void> {
    const { task, journal, warn } = this.#scene
    const dropped = [...this.#open.values()].filter(({ request }) => ['agent', 'sh', 'goal'].includes(request.op))
    if (dropped.length)
      warn(`The script returned without waiting for ${dropped.length} of its calls. What is unfinished is cancelled.`)
    // Agents that the script did not wait for are started, so that the status shows them as cancelled.
    this.#queued = journal.saved.size ? [] : this.#queued.filter(({ request }) => request.op === 'agent')
    await this.#beginQueued()
    await retireUnused(task, journal, [])
  }

  #journal(results: [Call, Result][]): void {
    const { task } = this.#scene
    const budget = budgetOf(task)
    for (const [{ number, id, request, lastChange }, result] of results) {
      if (!this.#open.delete(number)) continue
      const terms = { lastChange: lastChange || undefined, timeoutMs: result.failed && timeoutOf(request) }
      task.write({ type: 'workflow.answer', call: number, id, ...result, ...terms, budget })
    }
  }

  async #journalSaved(): Promise<boolean> {
    const { task, journal } = this.#scene
    const claims = this.#reuse.next()
    for (const { call, answer } of claims) {
      if (!this.#open.delete(call.number)) continue
      if (answer.child && task.run.tree.get(answer.child).replaced) await task.reinstate(answer.child)
      // With the spend as it was then, so that a loop which watches the budget gets as far as it did.
      const spent = Math.max(answer.budget.spent, (journal.entries.at(-1) ?? journal.pass).budget.spent)
      task.write({ type: 'workflow.reuse', call: call.number, answer: answer.n, budget: { ...budgetOf(task), spent } })
    }
    return claims.length > 0
  }

  /** One at a time, so that children's ids are in the order of the calls. */
  async #beginQueued(): Promise<void> {
    const calls = this.#queued.splice(0)
    await this.#makeRoomFor(calls)
    for (const call of calls) {
      const { request } = call
      if (!this.#open.has(call.number) || isInstant(request)) continue
      const wait = await begin(this.#scene, call, this.#scene.scratch.withPathsHere(request)).catch(
        refuseAt(call.stack),
      )
      this.#expect(call, wait())
    }
  }

  #expect(call: Call, result: Promise<Result>): void {
    result.then(
      (value) => {
        this.#fresh.push([call, value])
        this.#wake()
      },
      (error) => {
        this.#failure ??= { error }
        this.#wake()
      },
    )
  }

  /** Agents that an edit has dropped must not keep their replacements from starting under the cap. */
  async #makeRoomFor(calls: Call[]): Promise<void> {
    const { task, journal } = this.#scene
    const { record, settings } = task.run
    if (this.#madeRoom || (record.tallies.agent?.total ?? 0) + calls.length <= settings.maxAgents) return
    this.#madeRoom = true
    await retireUnused(task, journal, [...this.#open.values()])
  }

  /** With nobody attached, all that can be done without the answers is done first. */
  async #pauseIfOnlyQuestionsRemain(): Promise<void> {
    const { task } = this.#scene
    const { questions = [] } = task.record
    if (!questions[0] || questions.length < this.#open.size) return
    if (task.run.presence.attended) return task.show('an answer', true)
    const how = `To go on: baton answer ${task.id} VALUE, then baton resume ${task.run.id}`
    await task.pause({ code: 'needs-input', message: `${task.id} asks: ${questions[0].text}\n${how}` })
  }
}
