// What each call does, once the journal has no answer to it.
import { checkSchema } from '../agent/schema.ts'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Scope } from '../kernel/scope.ts'
import type { Json } from '../kernel/values.ts'
import type { Place } from '../workspace/types.ts'
import { attemptsAt } from './attempts.ts'
import type { Request } from './calls.ts'
import { assign, resultOfChild } from './children.ts'
import type { Result } from './events.ts'
import type { Call } from './reuse.ts'
import type { Scene } from './scene.ts'
import type { Scratch } from './scratch.ts'

/** A call that takes no time. It is answered before anything else, so it never disturbs the order of the others. */
export type Instant = Request<'workflow' | 'limit' | 'scratch.read' | 'scratch.write'>
type Lasting = Exclude<Request, Instant>

export const isInstant = (request: Request): request is Instant =>
  request.op === 'workflow' || request.op === 'limit' || request.op.startsWith('scratch.')

export async function answerAtOnce(
  services: Services,
  scope: Scope,
  scratch: Scratch,
  request: Instant,
): Promise<Result> {
  if (request.op === 'limit') return { value: services.settings.limits[request.name] }
  if (request.op === 'scratch.write') return { value: scratch.write(request.name, request.text) }
  if (request.op === 'scratch.read') return { value: scratch.read(request.name) }
  return catchable(async () => {
    const { findScript } = await import('./script/find.ts')
    const { name, file, code } = await findScript(services, request.workflow, services.workspace.at(scope))
    return { name, file, code }
  })
}

/** Sets a call going, and gives the wait for its result. It throws if the call is refused. */
export async function begin(scene: Scene, call: Call, request: Lasting): Promise<() => Promise<Result>> {
  const { task, services } = scene
  switch (request.op) {
    case 'ask': {
      const key = questionKey(scene, call)
      const { schema } = request.options
      if (schema) await checkSchema(schema)
      task.pose({ key, kind: 'question', text: request.question, schema })
      return async () => {
        await task.when(() => !task.record.questions?.some((each) => each.key === key))
        return { value: task.answerTo(key) }
      }
    }
    case 'pause':
      if (!scene.journal.pauses.has(call.id)) {
        task.write({ type: 'workflow.paused', id: call.id })
        const message = `${request.message}\nTo go on: baton resume ${task.run.id}`
        // No person asked for this pause, whatever its code, so what is in flight is awaited and kept.
        task.run.pause({ code: request.code, message }, { now: false })
        task.attempt.check()
      }
      return async () => ({})
    case 'gitDiff':
      return () => catchable(() => diffSince(services, services.workspace.at(task.scope), request.since ?? 'HEAD'))
    default: {
      const assignment = await assign(scene, call, request)
      return () => resultOfChild(task, assignment, request)
    }
  }
}

/** Ends whatever was begun for a call that nothing waits for any more. */
export async function abandon(scene: Scene, call: Call): Promise<void> {
  const child = attemptsAt(scene.task, call).at(-1)
  if (child) await scene.task.run.scheduler.stop(child.id, { from: 'runtime' })
  scene.task.withdraw(questionKey(scene, call))
}

/** The key changes only once an answer is delivered, so a question that was answered before an order is not put again. */
const questionKey = ({ journal }: Scene, { id }: Call) => `${id}/${journal.saved.get(id)?.n ?? 0}`

async function diffSince(services: Services, { root }: Place, since: string): Promise<string> {
  const git = await (await import('../workspace/git/index.ts')).openGit(services)
  const maxBytes = services.settings.limits.scratchFileBytes
  return git.diff(await git.treeAt(since), await git.snapshot(root), { maxBytes })
}

/** Turns a refusal into an ordinary throw in the script, except for a tripped limit, which no script may swallow. */
async function catchable(work: () => Promise<Json>): Promise<Result> {
  try {
    return { value: await work() }
  } catch (error) {
    if (!(error instanceof BatonError) || error.code === 'limit') throw error
    return { error: error.message, failed: true }
  }
}
