// A rehearsal: the real script in the real sandbox, given made-up results in the order of its calls.
import { findDefinition } from '../agent/definitions/index.ts'
import { checkSchema } from '../agent/schema.ts'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Json, Reason } from '../kernel/values.ts'
import { agentRequest } from './agents.ts'
import { type Request, readActs, readRequest } from './calls.ts'
import type { Result } from './events.ts'
import { errorOf, refuseAt } from './failure.ts'
import { answerAtOnce, isInstant } from './perform.ts'
import { prepareWorkflow, type WorkflowRequest } from './prepare.ts'
import { sampleOf } from './sample.ts'
import { Scratch } from './scratch.ts'
import { type Called, DEADLOCK, type Delivery } from './vm/protocol.ts'
import { openSandbox } from './vm/thread.ts'

/** What a script would do if every result were the plainest that its schema allows. */
export interface DryRun {
  name: string
  /** `paused` if it got as far as a `pause()`. */
  status: 'completed' | 'paused' | 'failed'
  reason: Reason | null
  result: Json
  agents: { total: number }
  /** Those that `meta` announces, then the others as they came. */
  phases: { title: string; agents: number }[]
  commands: string[]
  questions: string[]
  goals: string[]
  log: string[]
  warnings: string[]
}

/** What each agent is taken to spend, so that a loop which watches the budget ends. */
const TOKENS_PER_AGENT = 20_000
const SAMPLE_DIFF = 'diff --git a/sample b/sample\n--- a/sample\n+++ b/sample\n@@ -1 +1 @@\n-before\n+after\n'

export async function dryRun(services: Services, request: WorkflowRequest): Promise<DryRun> {
  const { limits, maxAgents, budgetTokens, model: runModel } = services.settings
  const { label: name, spec, facts } = await prepareWorkflow(services, request)
  const report: DryRun = {
    name,
    status: 'completed',
    reason: null,
    result: null,
    agents: { total: 0 },
    phases: [],
    commands: [],
    questions: [],
    goals: [],
    log: [],
    warnings: [],
  }
  const phases = new Map(facts?.phases?.map((title) => [title, 0]))
  const warnings = new Set<string>()
  const warn = (text: string) => void warnings.add(text)
  const scratch = new Scratch(limits)
  const budget = { total: budgetTokens, spent: 0 }
  let calls = 0

  async function rehearseAgent(request: Request<'agent'>, phase?: string): Promise<Json> {
    const { schema, type, model } = await agentRequest(services, request, warn)
    if (schema) await checkSchema(schema)
    const definition = type ? await findDefinition(services, type) : undefined
    const onOwnLoop = (definition?.provider ?? services.settings.agent) === 'builtin'
    if (model && runModel && onOwnLoop) await services.models.resolve(model)
    if (report.agents.total++ >= maxAgents)
      throw new BatonError('limit', `The script would start more than ${maxAgents} agents (--max-agents).`)
    if (phase) phases.set(phase, (phases.get(phase) ?? 0) + 1)
    budget.spent += TOKENS_PER_AGENT
    return schema ? sampleOf(schema) : 'sample'
  }

  async function answer(called: Called): Promise<Result> {
    const request = readRequest(called, warn)
    if (isInstant(request)) return answerAtOnce(services, {}, scratch, request)
    switch (request.op) {
      case 'agent':
        return { value: await rehearseAgent(request, called.phase) }
      case 'sh':
        report.commands.push(request.command)
        return { value: { exitCode: 0, stdout: '', stderr: '' } }
      case 'ask':
        report.questions.push(request.question)
        return { value: sampleOf(request.options.schema ?? {}) }
      case 'goal':
        report.goals.push(request.objective)
        return { value: { summary: 'sample', rounds: 1, verified: true } }
      case 'gitDiff':
        return { value: SAMPLE_DIFF }
      case 'pause':
        Object.assign(report, { status: 'paused', reason: { code: request.code, message: request.message } })
        return {}
    }
  }

  async function rehearse(): Promise<Json> {
    for (let deliveries: Delivery[] = []; ; ) {
      for (const act of readActs(await sandbox.step(deliveries.splice(0)))) {
        if (act.type === 'return') return act.value ?? null
        if (act.type === 'fail') throw errorOf(act)
        if (act.type === 'phase') phases.set(act.title, phases.get(act.title) ?? 0)
        if (act.type === 'log') act.level === 'warning' ? warn(act.text) : report.log.push(act.text)
        if (act.type !== 'call') continue
        const result = await answer(act).catch(refuseAt(act.stack))
        if (report.status === 'paused') return null
        deliveries.push({ ...result, call: calls++, budget: { ...budget } })
      }
      if (!deliveries.length) throw new BatonError('script', DEADLOCK)
      if (calls > limits.dryRunCalls)
        throw new BatonError('limit', `The script made over ${limits.dryRunCalls} calls (limits.dryRunCalls).`)
    }
  }

  const sandbox = openSandbox({ ...spec, budget: { ...budget }, limits })
  try {
    report.result = await rehearse()
  } catch (error) {
    if (!(error instanceof BatonError)) throw error
    Object.assign(report, { status: 'failed', reason: { code: error.code, message: error.message } })
  } finally {
    sandbox.close()
  }
  return { ...report, phases: [...phases].map(([title, agents]) => ({ title, agents })), warnings: [...warnings] }
}
