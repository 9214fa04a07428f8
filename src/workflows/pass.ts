/*
 * How a workflow runs.
 *
 * A script is deterministic: its path depends only on the results that it is given, and on their order. So each
 * result is written to the journal just before it is delivered, and a resume is the same script given the same results.
 * Whatever a result causes is written after it, and so is never committed without it.
 *
 * The script and this loop take turns. The loop hears what the script did, and answers each call from the journal,
 * from an earlier pass, or by doing it. Nothing new is begun while a saved answer waits to be delivered.
 */
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import { type Json, tokensOf } from '../kernel/values.ts'
import { digestOf, readActs, readRequest, timeoutOf } from './calls.ts'
import { retireUnused, type Scene } from './children.ts'
import type { Result, WorkflowTask } from './events.ts'
import { errorOf, refusalAt } from './failure.ts'
import { type Answer, deliveryOf, type Journal } from './journal.ts'
import { abandon, answerAtOnce, begin, isInstant } from './perform.ts'
import { type Call, Ids, Reuse, stillHolds } from './reuse.ts'
import { Scratch } from './scratch.ts'
import { type Act, type Budget, type Called, DEADLOCK, type Narration } from './vm/protocol.ts'
import { openSandbox } from './vm/thread.ts'

/** A long replay goes in pieces, so that all its prompts are never in memory at once. */
const STEP_DELIVERIES = 500

export const budgetOf = ({ run }: WorkflowTask): Budget => ({
  total: run.settings.budgetTokens,
  spent: tokensOf(run.record.usage),
})

export class Pass implements Scene {
  readonly task: WorkflowTask
  readonly services: Services
  readonly journal: Journal
  readonly #ids: Ids
  readonly #reuse: Reuse
  readonly #scratch: Scratch
  /** By number, the answers to the journal's calls that the script has yet to make again. */
  readonly #toReplay: Map<number, Answer>
  /** The calls that have no result yet, and those of them that have not been begun. */
  readonly #open = new Map<number, Call>()
  #queued: Call[] = []
  /** Results that wait for delivery. */
  #instant: [Call, Result][] = []
  #fresh: [Call, Result][] = []
  #calls = 0
  #narrated = 0
  #retired?: 'unfinished' | 'all'
  #failure?: { error: unknown }
  #wake = () => {}

  constructor(task: WorkflowTask, services: Services, journal: Journal) {
    this.task = task
    this.services = services
    this.journal = journal
    this.#ids = new Ids(journal)
    this.#reuse = new Reuse(journal)
    this.#scratch = new Scratch(services.settings.limits, () => services.workspace.outputPath(`scratch-${task.id}`))
    this.#toReplay = new Map(journal.entries.map(({ call, answer }) => [call, answer]))
  }

  /** The script's result. Throws a `BatonError` if the script fails. */
  async run(): Promise<Json> {
    const { task, journal } = this
    const { limits } = task.run.settings
    let answered = 0
    while (this.#toReplay.has(answered)) answered++
    const sandbox = openSandbox({
      script: journal.script,
      args: task.spec.args,
      budget: journal.pass.budget,
      limits,
      answered,
    })
    let delivered = 0
    const step = () => {
      const deliveries = journal.entries.slice(delivered, delivered + STEP_DELIVERIES).map(deliveryOf)
      delivered += deliveries.length
      const acts = sandbox.step(deliveries)
      // It may not be waited for, and a failure must not go unhandled.
      acts.catch(() => {})
      return acts
    }
    try {
      for (let ahead: Promise<Act[]> | undefined; ; ) {
        const acts = await task.attempt.until(ahead ?? step())
        // In a replay, the script gets on with the next piece meanwhile.
        ahead = delivered < journal.entries.length ? step() : undefined
        const returned = await this.#hear(readActs(acts))
        if (ahead && !returned) continue
        if (this.#toReplay.size) throw DIVERGED
        if (returned) return await this.#finish(returned.value)
        await this.#journalMore()
      }
    } finally {
      sandbox.close()
    }
  }

  warn = (text: string): void => {
    if (!this.journal.warnings.has(text)) this.task.say(text, 'warning')
  }

  async #finish(value: Json = null): Promise<Json> {
    // Agents that the script did not wait for are shown as cancelled, even if it returned in the same breath.
    this.#queued = this.journal.saved.size ? [] : this.#queued.filter(({ request }) => request.op === 'agent')
    await this.#beginQueued()
    await retireUnused(this, [], 'all')
    return value
  }

  async #hear(acts: Act[]): Promise<{ value?: Json } | undefined> {
    for (const act of acts) {
      switch (act.type) {
        case 'call':
          await this.#admit(act).catch((error) => Promise.reject(refusalAt(act.stack, error)))
          break
        case 'abandon':
          for (const call of act.calls.flatMap((number) => this.#open.get(number) ?? [])) {
            this.#open.delete(call.number)
            await abandon(this, call)
          }
          break
        case 'fail':
          throw errorOf(act)
        case 'return':
          return act
        default:
          this.#narrate(act)
      }
    }
    return undefined
  }

  /** A replay says everything again, and what was passed on before is not passed on twice. */
  #narrate(act: Narration): void {
    if (++this.#narrated <= this.journal.told) return
    if (act.type === 'phase') this.task.note({ phase: act.title })
    else this.task.say(act.text, act.level)
    this.task.write({ type: 'workflow.told', count: this.#narrated })
  }

  async #admit(called: Called): Promise<void> {
    const { task, services, journal } = this
    const { op } = called.request
    const digest = digestOf(this.#scratch.withContents(called.request), op === 'workflow' ? `${journal.edition}` : '')
    const lastChange = journal.lastChange(called.after)
    const [number, id] = [this.#calls++, this.#ids.take(digest, lastChange)]

    const replayed = this.#toReplay.get(number)
    if (replayed && replayed.id !== id) throw DIVERGED
    this.#toReplay.delete(number)
    if (replayed && op !== 'scratch.write') return
    const request = readRequest(called, this.warn)
    if (replayed && request.op === 'scratch.write')
      return void this.#scratch.write(request.name, request.text, String(replayed.value))

    const call = { number, id, request, phase: called.phase, stack: called.stack, lastChange }
    this.#open.set(number, call)
    const saved = request.op.startsWith('scratch.') ? undefined : journal.saved.get(id)
    if (saved && stillHolds(saved, call, journal)) this.#reuse.claim(call, saved)
    else if (!isInstant(request)) this.#queued.push(call)
    else
      this.#instant.push([
        call,
        await answerAtOnce(services, services.workspace.at(task.scope), this.#scratch, request),
      ])
  }

  /** Writes the next results to the journal, waiting for one if there is none. */
  async #journalMore(): Promise<void> {
    const { task, journal } = this
    const reusing = journal.saved.size > 0
    if (reusing && (this.#instant.length || (await this.#journalSaved()))) return this.#journal(this.#instant.splice(0))

    await this.#beginQueued()
    while (!this.#instant.length && !this.#fresh.length) {
      if (this.#failure) throw this.#failure.error
      if (!this.#open.size) throw new BatonError('script', DEADLOCK)
      await this.#pauseIfOnlyQuestionsRemain()
      await task.attempt.until(new Promise<void>((wake) => (this.#wake = wake)))
    }
    // One fresh result may lead the script to saved ones, and those come before the next.
    this.#journal([...this.#instant.splice(0), ...this.#fresh.splice(0, reusing ? 1 : this.#fresh.length)])
  }

  #journal(results: [Call, Result][]): void {
    const budget = budgetOf(this.task)
    for (const [{ number, id, request, lastChange }, result] of results) {
      if (!this.#open.delete(number)) continue
      const terms = { lastChange: lastChange || undefined, timeoutMs: result.failed && timeoutOf(request) }
      this.task.write({ type: 'workflow.answer', call: number, id, ...result, ...terms, budget })
    }
  }

  async #journalSaved(): Promise<boolean> {
    const { task, journal } = this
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
      const wait = await begin(this, call, this.#scratch.withPathsHere(request)).catch((error) =>
        Promise.reject(refusalAt(call.stack, error)),
      )
      void wait()
        .then(
          (result) => this.#fresh.push([call, result]),
          (error) => (this.#failure ??= { error }),
        )
        .then(() => this.#wake())
    }
  }

  /** What an edit has dropped must not go on spending, nor keep its replacement from starting under the cap. */
  async #makeRoomFor(calls: Call[]): Promise<void> {
    const { record, settings } = this.task.run
    const which = (record.tallies.agent?.total ?? 0) + calls.length > settings.maxAgents ? 'all' : 'unfinished'
    if (this.#retired === 'all' || this.#retired === which) return
    this.#retired = which
    await retireUnused(this, [...this.#open.values()], which)
  }

  /** With nobody attached, all that can be done without the answers is done first. */
  async #pauseIfOnlyQuestionsRemain(): Promise<void> {
    const { task } = this
    const { questions = [] } = task.record
    if (!questions[0] || questions.length < this.#open.size) return
    if (task.run.presence.attended) return task.show('an answer', true)
    const how = `To go on: baton answer ${task.id} VALUE, then baton resume ${task.run.id}`
    await task.pause({ code: 'needs-input', message: `${task.id} asks: ${questions[0].text}\n${how}` })
  }
}

const DIVERGED = new BatonError(
  'script',
  'The script did not repeat the calls in its journal, as can happen after an upgrade. Resume it with --retry-failed: what it did is kept.',
)
