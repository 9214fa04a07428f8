import { chooseAgent, labelOf } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import type { AgentTask, History } from '../agent/spec.ts'
import { systemPrompt } from '../agent/system-prompt.ts'
import { toolsetOf } from '../agent/toolset.ts'
import { Transcript } from '../agent/transcript.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Blueprint } from '../kernel/kind.ts'
import type { Task } from '../kernel/task.ts'
import { hasEnded } from '../kernel/values.ts'
import { GOAL_ROLES } from './facts.ts'
import { preparePatterns } from './patterns.ts'
import { factOf } from './record.ts'
import { parseRequest } from './request.ts'
import { prepareRole } from './roles.ts'
import type { GoalSpec } from './spec.ts'
import { firstGoal } from './state.ts'

/** Refuses all that can be refused about a goal, down to a role whose model does not exist. */
export async function prepareGoal(services: Services, request: unknown, parent?: Task): Promise<Blueprint<GoalSpec>> {
  const { limits, maxAgents } = services.settings
  if (parent) refuseSecondGoal(parent)
  const given = parseRequest(request)
  const spec: GoalSpec = {
    objective: given.objective,
    checks: [...new Set(given.checks)],
    protect: await preparePatterns(services.workspace.at(parent?.scope ?? {}), given.protect ?? []),
    verifiers: given.verifiers ?? limits.goalVerifiers,
    plan: given.plan ?? true,
    maxRounds: given.maxRounds ?? limits.goalRounds,
    budgetTokens: given.budgetTokens ?? undefined,
    personas: {},
  }
  if (spec.verifiers >= maxAgents) {
    const remedy = 'Lower --verifiers, or raise --max-agents.'
    throw new BatonError('limit', `A worker and ${spec.verifiers} verifiers are more than the run may have. ${remedy}`)
  }

  for (const role of GOAL_ROLES) {
    if ((role === 'planner' && !spec.plan) || (role === 'verifier' && !spec.verifiers)) continue
    const agent = await prepareRole(services, role, { prompt: spec.objective })
    spec.personas[role] = agent.spec.persona
  }
  if (parent?.record.kind === 'agent') spec.fork = await historyOf(parent as AgentTask, services)
  return { kind: 'goal', label: labelOf(spec.objective), spec, facts: { goal: factOf(firstGoal(spec)) } }
}

/** Gives an agent its goal. The last look for another is in the same tick as the spawn, so two calls never make two. */
export async function setGoal(agent: Task, key: string, request: unknown): Promise<string> {
  const known = agent.child(key)
  if (known) return known.id
  const goal = await agent.run.kind('goal').prepare(request, agent)
  if (hasEnded(agent.record.status)) throw new BatonError('invalid', `${agent.id} has ended.`)
  refuseSecondGoal(agent)
  return agent.spawn(key, goal)
}

function refuseSecondGoal({ id, run, record, children }: Task): void {
  if (run.tree.ancestors(id).some(({ kind }) => kind === 'goal'))
    throw new BatonError('denied', 'This is part of a goal, and cannot start another. Work on the one there is.')
  const other = record.kind === 'agent' && children.find(({ kind, status }) => kind === 'goal' && !hasEnded(status))
  if (other)
    throw new BatonError('exists', `There is a goal already (${other.id}). Edit it, or clear it to set another.`)
}

/** The conversation for the worker to fork. It is read from the log, since a person may set a goal between two turns. */
async function historyOf(agent: AgentTask, services: Services): Promise<History | undefined> {
  const { providerName } = await chooseAgent(services, services.config.goalRoles?.worker?.agentType)
  if (providerName !== agent.spec.provider || !(await services.provider(providerName)).capabilities.fork)
    return undefined
  const { shown: tools } = await toolsetOf(agent, services)
  const transcript = new Transcript(agent.log)
  for (const event of agent.log) transcript.apply(event)
  const messages = transcript.settled
  const system = systemPrompt(agent, services, services.workspace.at(agent.scope))
  return messages.length ? { system, tools, messages } : undefined
}
