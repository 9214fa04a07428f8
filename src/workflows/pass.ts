/*
 * How a workflow runs.
 *
 * A script is deterministic: its path depends only on the results that it is given, and on their order. So each
 * result is written to the journal just before it is delivered, and a resume is the same script given the same results.
 * Whatever a result causes is written after it, and so is never committed without it.
 *
 * The script and this loop take turns. The loop delivers what the journal holds, and hears what the script then did.
 * A call that the journal already answers is only checked against it. Any other goes to `OpenCalls`, which writes the
 * next results.
 */
import { BatonError } from '../kernel/errors.ts'
import type { Json } from '../kernel/values.ts'
import { digestOf, readActs, readRequest } from './calls.ts'
import { errorOf, refuseAt } from './failure.ts'
import { type Answer, deliveryOf } from './journal.ts'
import { OpenCalls } from './open-calls.ts'
import { Ids } from './reuse.ts'
import type { Scene } from './scene.ts'
import type { Act, Called, Narration } from './vm/protocol.ts'
import { openSandbox, type Sandbox } from './vm/thread.ts'

/** A long replay goes in pieces, so that all its prompts are never in memory at once. */
const STEP_DELIVERIES = 1000

const DIVERGED = new BatonError(
  'script',
  'The script did not repeat the calls in its journal, as can happen after an upgrade. Resume it with --retry-failed: what it did is kept.',
)

/** One execution of a script, from its first line. */
export class Pass {
  readonly #scene: Scene
  readonly #ids: Ids
  readonly #open: OpenCalls
  /** By number, the answers to the journal's calls that the script has yet to make again. */
  readonly #toReplay: Map<number, Answer>
  #calls = 0
  #delivered = 0
  #narrated = 0

  constructor(scene: Scene) {
    this.#scene = scene
    this.#ids = new Ids(scene.journal)
    this.#open = new OpenCalls(scene)
    this.#toReplay = new Map(scene.journal.entries.map(({ call, answer }) => [call, answer]))
  }

  /** The script's result. Throws a `BatonError` if the script fails. */
  async run(): Promise<Json> {
    const { task, journal } = this.#scene
    const sandbox = this.#openSandbox()
    try {
      for (let ahead: Promise<Act[]> | undefined; ; ) {
        const acts = await task.attempt.until(ahead ?? this.#deliver(sandbox))
        // In a replay, the script gets on with the next piece while this one is checked.
        ahead = this.#delivered < journal.entries.length ? this.#deliver(sandbox) : undefined
        const returned = await this.#hear(readActs(acts))
        if (ahead && !returned) continue
        if (this.#toReplay.size) throw DIVERGED
        if (returned) return await this.#open.close().then(() => returned.value ?? null)
        await this.#open.journalMore()
      }
    } finally {
      sandbox.close()
    }
  }

  #openSandbox(): Sandbox {
    const { task, journal } = this.#scene
    let answered = 0
    while (this.#toReplay.has(answered)) answered++
    const { limits } = task.run.settings
    return openSandbox({ script: journal.script, args: task.spec.args, budget: journal.pass.budget, limits, answered })
  }

  #deliver(sandbox: Sandbox): Promise<Act[]> {
    const entries = this.#scene.journal.entries.slice(this.#delivered, this.#delivered + STEP_DELIVERIES)
    this.#delivered += entries.length
    const acts = sandbox.step(entries.map(deliveryOf))
    // A step that is taken ahead is not awaited if the script ends first, and its failure must not go unhandled.
    acts.catch(() => {})
    return acts
  }

  /** Gives the script's return, if that is among the acts. */
  async #hear(acts: Act[]): Promise<{ value?: Json } | undefined> {
    for (const act of acts) {
      switch (act.type) {
        case 'call':
          await this.#admit(act).catch(refuseAt(act.stack))
          break
        case 'abandon':
          await this.#open.abandon(act.calls)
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

  async #admit(called: Called): Promise<void> {
    const { journal, scratch, warn } = this.#scene
    const { op } = called.request
    const digest = digestOf(scratch.withContents(called.request), op === 'workflow' ? `${journal.edition}` : '')
    const lastChange = journal.lastChange(called.after)
    const [number, id] = [this.#calls++, this.#ids.take(digest, lastChange)]

    const replayed = this.#toReplay.get(number)
    if (replayed && replayed.id !== id) throw DIVERGED
    this.#toReplay.delete(number)
    if (replayed && op !== 'scratch.write') return
    const request = readRequest(called, warn)
    if (!replayed) await this.#open.add({ number, id, request, phase: called.phase, stack: called.stack, lastChange })
    else if (request.op === 'scratch.write') scratch.write(request.name, request.text, String(replayed.value))
  }

  /** A replay says everything again, and what was passed on before is not passed on twice. */
  #narrate(act: Narration): void {
    const { task, journal } = this.#scene
    if (++this.#narrated <= journal.told) return
    if (act.type === 'phase') task.note({ phase: act.title })
    else task.say(act.text, act.level)
    task.write({ type: 'workflow.told', count: this.#narrated })
  }
}
