// The end of a round: protected files first, then the checks. What passes both goes to the verifiers.
import { textOf } from '../agent/inbox.ts'
import type { Services } from '../agent/services.ts'
import { once } from '../util/once.ts'
import type { Inspection } from './changes.ts'
import { approveChecks, briefly, runChecks } from './checks.ts'
import { type Files, filesOf } from './files.ts'
import { listed } from './prompts/common.ts'
import { evaluation, evaluatorPrompt } from './prompts/evaluator.ts'
import { tampering } from './protect.ts'
import { baselineOf, record } from './record.ts'
import { consultIfPossible } from './roles.ts'
import { outcomesOf } from './rounds.ts'
import type { GoalTask } from './spec.ts'
import { type Claim, findingsOf, type Goal } from './state.ts'

/** The first run, and two more to tell what the checks themselves write from what something else does. */
const MOST_RUNS = 3

export async function inspect(task: GoalTask, services: Services, goal: Goal): Promise<void> {
  const files = await filesOf(task, services)
  const { failing } = baselineOf(task)
  // The snapshot's id is awaited only where it is needed, so that the checks can start while git works it out.
  const [{ snapshot }, tampered] = await Promise.all([files.capture(), tampering(task, services)])
  const changedFiles = once(async () => isNewWork(task, files, goal, await snapshot))
  const lastWords = async () => services.workspace.preview(textOf((await outcomesOf(task, goal)).at(-1)?.value))
  const evaluates = !goal.claim && !failing.length && !tampered.length
  const { claim, hint } = evaluates
    ? await evaluate(task, services, goal, await lastWords(), await changedFiles())
    : goal

  const conclude = async (found: Inspection) => {
    if (found.tree !== undefined) await files.pin(found.tree)
    const all = { claim, hint: evaluates ? hint : undefined, fingerprint: await snapshot, tampered, ...found }
    const next = record(task, { type: 'inspected', changedFiles: await changedFiles(), found: all })
    if (next.claim?.kind === 'complete' && next.phase === 'ready') sayRejected(task, next)
  }

  if (claim?.kind === 'blocked') {
    const isDue = goal.counts.blocked + 1 >= services.settings.limits.goalBlockedRounds
    return conclude(isDue ? { tree: await snapshot } : {})
  }
  // With a protected file changed, the checks would prove nothing.
  if (tampered.length || !(claim || failing.length)) return conclude({})

  const unconfined = await approveChecks(task, services.workspace.at(task.scope))
  await task.shield(async () => {
    const found = await checkOneTree(task, services, snapshot, unconfined)
    const mended = failing.every((command) => found.checks?.some((check) => check.command === command && check.passed))
    await conclude({
      ...found,
      claim: claim ?? (mended ? { kind: 'complete', summary: await lastWords() } : undefined),
    })
  })
}

/** A return to an earlier snapshot is not new work, and nor is what the checks write when the worker runs them. */
async function isNewWork(task: GoalTask, files: Files, goal: Goal, now: string): Promise<boolean> {
  if (task.log.some((event) => event.type === 'goal.state' && event.goal.fingerprint === now)) return false
  const byproducts = new Set(baselineOf(task).byproducts.map(({ path }) => path))
  if (!byproducts.size) return true
  // The last snapshot is not pinned, so `git gc` may have taken it.
  const changes = await files.changes(goal.fingerprint ?? now, now).catch(() => undefined)
  return !changes || changes.some(({ path }) => !byproducts.has(path))
}

export function sayRejected(task: GoalTask, goal: Goal): void {
  task.say(['The claim was rejected:', ...findingsOf(goal)].join('\n- '))
}

/** Asks the evaluator what a round without a claim amounts to. If the evaluator fails, the worker simply goes on. */
async function evaluate(
  task: GoalTask,
  services: Services,
  goal: Goal,
  lastWords: string,
  changedFiles: boolean,
): Promise<{ claim?: Claim; hint?: string }> {
  task.show('the evaluator', true)
  const prompt = () => evaluatorPrompt(goal, lastWords, changedFiles)
  const answer = await consultIfPossible(task, services, 'evaluator', prompt)
  if (answer === undefined) return {}
  const { decision, reason } = evaluation.parse(answer)
  if (decision === 'continue') return { hint: reason }
  return {
    claim: decision === 'blocked' ? { kind: 'blocked', summary: reason } : { kind: 'complete', summary: lastWords },
  }
}

/**
 * Runs the checks, and gives a `tree` only if they all passed on it. They run in the workspace, where they and others
 * can write, so a run during which a file changed counts only if that file is one that every run writes.
 */
async function checkOneTree(
  task: GoalTask,
  services: Services,
  first: Promise<string>,
  unconfined: boolean,
): Promise<Inspection> {
  const files = await filesOf(task, services)
  const writtenByChecks = new Set(
    baselineOf(task).byproducts.flatMap(({ path, status }) => (status === 'added' ? path : [])),
  )
  for (let run = 1, previous = first; ; run++) {
    const checks = briefly(task, await runChecks(task, services, unconfined))
    const before = await previous
    previous = files.snapshot()
    const tree = await previous
    const found = { checks, fingerprint: tree }
    if (!checks.every(({ passed }) => passed)) return found
    const tampered = await tampering(task, services, { additions: false })
    if (tampered.length) return { ...found, tampered }

    // Reports with a time in their name are new on every run.
    const drifted = (before === tree ? [] : await files.changes(before, tree))
      .filter(({ path, status }) => !writtenByChecks.has(path) && (run === 1 || status !== 'added'))
      .map(({ path }) => path)
    if (!drifted.length) return { ...found, tree }
    if (run === MOST_RUNS) return { ...found, drifted: listed(drifted) }
    for (const path of drifted) writtenByChecks.add(path)
  }
}
