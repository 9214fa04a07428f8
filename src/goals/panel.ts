// The verifiers. Each gets a copy of the snapshot to itself, so nothing changes under it and nothing it writes is kept.
import type { Services } from '../agent/services.ts'
import type { SandboxMode } from '../kernel/scope.ts'
import { panelSize } from './changes.ts'
import type { Verdict } from './facts.ts'
import { filesOf } from './files.ts'
import { sayRejected } from './inspection.ts'
import { type Dossier, verdict, verifierPrompt } from './prompts/verifier.ts'
import { record } from './record.ts'
import { consult } from './roles.ts'
import type { GoalTask } from './spec.ts'
import type { Goal } from './state.ts'

export async function judge(task: GoalTask, services: Services, goal: Goal): Promise<void> {
  const { tree } = goal
  if (tree === undefined) throw new Error('There is no snapshot to judge.')
  const { limits } = services.settings
  let dossier: Promise<Dossier> | undefined
  const ask = async (seat: number): Promise<Verdict> => {
    const request = async (key: string) => {
      dossier ??= gather(task, services, tree)
      const prompt = verifierPrompt(task, goal, await dossier, seat)
      const inCopy = { tree: `${task.id}-${key}`, facts: { copy: { of: tree } }, sandbox: await confinement(services) }
      return { prompt, label: `verifier ${seat}`, ...inCopy }
    }
    const answer = await consult(task, services, { role: 'verifier', seat, tries: limits.goalHelperTries, request })
    return { task: answer.task, ...verdict.parse(answer.value) }
  }

  const size = panelSize(goal, task.spec)
  if (size) task.show('the verifiers', true)
  const verdicts = size ? [await ask(1)] : []
  if (verdicts[0]?.verdict === 'pass') {
    const rest = Array.from({ length: size - 1 }, (_, index) => ask(index + 2))
    // If one breaks, the others' verdicts are still paid for, and are kept for the resume.
    await Promise.allSettled(rest)
    verdicts.push(...(await Promise.all(rest)))
  }
  const next = record(task, { type: 'judged', verdicts, giveUpAt: limits.goalUnverifiable })
  if (next.phase === 'ready') sayRejected(task, next)
  else if (size) task.say(`Verdicts: ${verdicts.map(({ verdict }) => verdict).join(', ')}.`)
}

/** Under `full-access` too a verifier is kept to its copy, where the machine has a sandbox to do that. */
async function confinement({ workspace }: Services): Promise<SandboxMode | undefined> {
  const sandbox = 'workspace-write'
  return (await workspace.at({ sandbox }).needsApproval()) ? undefined : sandbox
}

async function gather(task: GoalTask, services: Services, tree: string): Promise<Dossier> {
  const files = await filesOf(task, services)
  const workers = task.children.filter(({ facts }) => facts.goalRole === 'worker')
  const heard = (await Promise.all(workers.map(({ id }) => task.read(id)))).flat()
  const edit = task.log.findLast((event) => event.type === 'goal.state' && event.cause === 'edit')
  const relayed = edit?.type === 'goal.state' && workers.some(({ id }) => edit.key?.startsWith(`${id}#`))
  const earlier = task.log.flatMap((event) =>
    event.type === 'goal.state' && event.n < (edit?.n ?? 0) ? [event.goal] : [],
  )
  return {
    work: await files.work(tree),
    ignored: await files.ignoredWrites(),
    instructions: heard.flatMap((event) =>
      event.type === 'message' && event.source.from === 'person' ? [event.text] : [],
    ),
    formerObjectives: relayed ? [...new Set([task.spec, ...earlier].map(({ objective }) => objective))] : [],
  }
}
