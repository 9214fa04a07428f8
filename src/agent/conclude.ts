import { completed, failed, type JsonSchema, type Outcome } from '../kernel/values.ts'
import { expectsMore } from './inbox.ts'
import type { Progress } from './progress.ts'
import { OUTPUT_CUT, RESULT_MISSING } from './prompts.ts'
import type { AgentTask } from './spec.ts'
import { submitted } from './tools/submit-result.ts'

/** The turn's outcome if it is over. If it is not, whatever the model needs to be told has been written. */
export async function conclude(task: AgentTask, turn: Progress, schema?: JsonSchema): Promise<Outcome | undefined> {
  const { limits } = task.run.settings
  if (schema && turn.submission) return completed(submitted(schema, turn.submission))
  if (turn.stopped === 'finished' && (!schema || expectsMore(task))) return completed(turn.text)

  const missing = turn.stopped === 'finished'
  if (schema && turn.misses + (missing ? 1 : 0) > limits.schemaCorrections) {
    const error = missing ? 'it did not call submit_result.' : turn.lastError
    return failed(
      'schema',
      `It gave no valid result after ${limits.schemaCorrections} corrections. Last error: ${error}`,
    )
  }
  if (missing) task.write({ type: 'agent.nudge', text: RESULT_MISSING, correction: true })
  if (turn.stopped === 'truncated') {
    task.write({ type: 'agent.nudge', text: OUTPUT_CUT })
    return outOf(task, 'output-limit', 'It ran out of output tokens in the middle of a reply.')
  }
  const most = mostSteps(task)
  return turn.steps < most
    ? undefined
    : outOf(task, 'step-limit', `It took ${most} steps without finishing (--max-steps).`)
}

/** In one turn. An agent's definition can only lower the run's limit. */
export function mostSteps({ run, spec }: AgentTask): number {
  const { maxSteps } = run.settings
  return Math.min(maxSteps, spec.maxSteps ?? maxSteps)
}

/** Running out is never a success. A child fails, and its parent decides; for the root that is left to a person. */
function outOf(task: AgentTask, code: string, message: string): Outcome | Promise<never> {
  if (task.record.parent !== null) return failed(code, message)
  task.write({ type: 'agent.limit' })
  return task.pause({ code: 'round-limit', message: `${message} To go on: baton resume ${task.run.id}` })
}
