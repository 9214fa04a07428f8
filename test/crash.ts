import { expect } from 'vitest'
import { BatonError } from '../src/kernel/errors.ts'
import { openSqliteStore } from '../src/store/sqlite.ts'
import { world } from './world.ts'

/**
 * An instance of the library whose store keeps the first `commits` commits and nothing after, as a crash at that
 * instant would. Every effect waits for a commit, so nothing that depends on a later one happens either.
 */
export async function crashing(w, commits) {
  const store = await openSqliteStore(w.home)
  let left = commits
  const claim = async (...args) => {
    const lease = await store.claim(...args)
    const commit = async (batch) => {
      if (batch.events.length && left-- <= 0) throw new BatonError('store', 'Crashed.')
      await lease.commit(batch)
    }
    return { ...lease, commit }
  }
  const baton = w.open({ store: { ...store, claim } })
  /** Runs until the crash, and tells whether it came. */
  return async (start) => {
    await (await start(baton)).result
    await store.close()
    return left < 0
  }
}

/**
 * Stops a scenario at every commit in turn, resumes it, and expects what a clean run gives: the same result, the same
 * children, the same messages, and no committed reply asked for again.
 *
 * `script` must answer from the request alone. `start(baton, options)` gives a handle. `observe(w)` gives whatever else
 * must be the same, and `same` may drop what a scenario cannot keep, such as the text of a notice about a lost job.
 */
export async function crashSweep({ script, files, start, setUp, observe, same = (all) => all, git = false }) {
  const id = 'sweep'
  async function attempt(commits) {
    const w = await world(script, files, { git })
    await setUp?.(w)
    const crashed = await (await crashing(w, commits))((baton) => start(baton, { id }))
    const asked = w.model.requests.length
    const kept = (await w.events(id)).filter(({ type }) => type === 'spent').length
    const { status, result, agents } = await w.resume(id)

    const events = await w.events(id)
    const { tasks } = await w.baton.status(id)
    const labelOf = (task) => tasks.find((each) => each.id === task)?.label
    const ofType = (wanted) => events.filter(({ type }) => type === wanted)
    expect(w.model.refusals).toEqual([])
    expect(w.model.requests.length - asked).toBe(ofType('spent').length - kept)
    const taken = [...ofType('heard'), ...ofType('dropped')].flatMap(({ task, messages }) =>
      messages.map((n) => `${task}#${n}`),
    )
    const waking = ofType('message').filter(({ delivery }) => delivery !== 'quiet')
    expect(waking.map(({ task, n }) => taken.filter((each) => each === `${task}#${n}`).length)).toEqual(
      waking.map(() => 1),
    )

    const seen = {
      ...{ status, result, agents },
      children: tasks.map((task) => `${labelOf(task.parent)} > ${task.kind} ${task.label}: ${task.status}`).sort(),
      messages: ofType('message')
        .map(({ task, source, text, notice }) => `${source.from} > ${labelOf(task)}: ${notice ? notice.label : text}`)
        .map((line) => line.replaceAll(w.root, ''))
        .sort(),
      observed: await observe?.(w),
    }
    await w.baton.close()
    await w.model.close()
    return { crashed, seen: same(seen) }
  }

  const clean = await attempt(Number.POSITIVE_INFINITY)
  for (let commits = 0; ; commits++) {
    const { crashed, seen } = await attempt(commits)
    expect(seen, `after a crash at commit ${commits + 1}`).toEqual(clean.seen)
    if (!crashed) return { ...clean.seen, commits }
  }
}
