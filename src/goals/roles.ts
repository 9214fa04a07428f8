// The agents under a goal. Any of them may be another vendor's program, so a role is only a prompt, a schema and limits.
import * as z from 'zod'
import { textOf } from '../agent/inbox.ts'
import { type AgentRequest, prepareAgent, spawnAgent } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import { type AgentSpec, BASE_TOOLS } from '../agent/spec.ts'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Blueprint } from '../kernel/kind.ts'
import type { Json, JsonSchema } from '../kernel/values.ts'
import type { GoalRole } from './facts.ts'
import { evaluation } from './prompts/evaluator.ts'
import { plan } from './prompts/planner.ts'
import { verdict } from './prompts/verifier.ts'
import { goalOf } from './record.ts'
import { type GoalTask, UPDATE_GOAL } from './spec.ts'

const schemaOf = (answer: z.ZodType) => z.toJSONSchema(answer, { io: 'input' }) as JsonSchema
const LOOKS = { role: BASE_TOOLS, sandbox: 'read-only' } as const
const LISTENS = { role: [], sandbox: 'read-only' } as const satisfies AgentRequest

const ROLES: Record<GoalRole, AgentRequest> = {
  worker: {},
  planner: { ...LOOKS, schema: schemaOf(plan) },
  verifier: { role: BASE_TOOLS, schema: schemaOf(verdict), guides: false },
  evaluator: { ...LISTENS, schema: schemaOf(evaluation), guides: false },
  strategist: LOOKS,
  summariser: { ...LISTENS, guides: false },
}

/** The agent for a role. Without `task` the call serves only to find out whether the role can be filled. */
export async function prepareRole(
  services: Services,
  role: GoalRole,
  request: AgentRequest,
  task?: GoalTask,
): Promise<Blueprint<AgentSpec>> {
  const { model, agentType: type } = services.config.goalRoles?.[role] ?? {}
  const facts = { ...request.facts, goalRole: role }
  const whole = { ...ROLES[role], label: role, type, model, anyProvider: true, ...request, facts }
  const agent = await prepareAgent(services, whole, task).catch((error) => {
    if (!(error instanceof BatonError) || !(model || type)) throw error
    throw new BatonError(error.code, `The goal's ${role} (goalRoles in the config) cannot work. ${error.message}`)
  })
  const { spec } = agent
  if (spec.worktree) {
    const remedy = `Give goalRoles.${role} an agent type without \`isolation\`.`
    throw new BatonError('invalid', `A goal's ${role} cannot work in a worktree, as ${spec.type} does. ${remedy}`)
  }
  if (task) spec.persona = task.spec.personas[role]
  if (role !== 'worker') return agent

  if (!(await services.provider(spec.provider)).capabilities.followUps)
    throw new BatonError(
      'unsupported',
      `A goal is one conversation, and ${spec.provider} takes no follow-ups. Try: baton ralph`,
    )
  spec.tools &&= [...spec.tools, UPDATE_GOAL]
  return agent
}

/** A helper that gave no answer. */
export class Breakdown extends Error {
  readonly byPerson: boolean

  constructor(message: string, byPerson = false) {
    super(message)
    this.byPerson = byPerson
  }
}

interface Consultation {
  role: Exclude<GoalRole, 'worker'>
  /** Tells a phase's helpers of one role apart. */
  seat?: number
  tries: number
  /** Called for each agent that has to be started. */
  request(key: string): AgentRequest | Promise<AgentRequest>
}

/**
 * The answer of this phase's helper. One that was started before is found again, and one that breaks is replaced by a
 * fresh one; a person's resume allows as many tries again.
 */
export async function consult(
  task: GoalTask,
  services: Services,
  { role, seat = 1, tries, request }: Consultation,
): Promise<{ task: string; value: Json }> {
  const { since, resumes } = goalOf(task)
  let why = ''
  for (let stint = 0; stint <= resumes; stint++)
    for (let attempt = 1; attempt <= tries; attempt++) {
      const key = `${since}-${role}-${seat}-${stint}-${attempt}`
      const start = async () =>
        spawnAgent(task, key, await prepareRole(services, role, await request(key), task), { voice: 'goal' })
      const id = task.child(key)?.id ?? (stint === resumes ? await start() : undefined)
      if (!id) break
      // Only the helper's first ending counts, so no later message to it can change the answer.
      const { outcome } = await task.wait(id, 0)
      if (outcome.status === 'completed') return { task: id, value: outcome.value }
      why = `${id}: ${outcome.reason.message}`
      if (stint === resumes && outcome.reason.code === 'user')
        throw new Breakdown(`The ${role} was stopped (${why})`, true)
    }
  throw new Breakdown(`The ${role} gave no answer (${why})`)
}

/** Consults a role that the goal can do without. If anything goes wrong there is a warning, and no answer. */
export async function consultIfPossible(
  task: GoalTask,
  services: Services,
  role: Consultation['role'],
  prompt: () => string | Promise<string>,
): Promise<Json | undefined> {
  try {
    const { value } = await consult(task, services, {
      role,
      tries: 1,
      request: async () => ({ prompt: await prompt() }),
    })
    return textOf(value).trim() ? value : undefined
  } catch (error) {
    task.attempt.check()
    task.say(`The goal goes on without its ${role}. ${messageOf(error)}`, 'warning')
    return undefined
  }
}

/** Stops the helpers of a phase that an edit cut short. */
export async function dismissHelpers(task: GoalTask): Promise<void> {
  const current = `${goalOf(task).since}-`
  const stale = task.children.filter(({ key, facts }) => facts.goalRole !== 'worker' && !key.startsWith(current))
  await Promise.all(stale.map(({ id }) => task.stop(id)))
}
