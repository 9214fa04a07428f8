import { labelOf } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Kind } from '../kernel/kind.ts'
import type { Task } from '../kernel/task.ts'
import { completed, failed, hasEnded } from '../kernel/values.ts'
import type {} from './events.ts'

interface JobSpec {
  command: string
  /** A person approved running it outside the sandbox. */
  unconfined?: boolean
}

interface JobRequest extends JobSpec {
  service?: boolean
}

const LOST =
  'It was lost when the run stopped, and was not started again. It may have had all, some or none of its effect.'

/** A command in the background. It runs at most once: a process cannot be resumed, and may not be safe to repeat. */
export function jobKind(services: Services): Kind<JobSpec, JobRequest> {
  return {
    inbox: 'none',

    async prepare({ command, service, unconfined }, owner) {
      if (owner) checkRoom(owner)
      return { kind: 'job', label: labelOf(command), spec: { command, unconfined }, service: service || undefined }
    },

    async run(task) {
      if (task.record.facts.outputFile) return failed('lost', LOST)
      const { command, unconfined } = task.spec
      const { exitCode, output } = await services.change(task, async () => {
        const outputFile = services.workspace.savedPath(task.id)
        // Naming the file is the intent to run.
        task.note({ outputFile })
        await task.commit()
        return services.workspace.at(task.scope).exec(command, { signal: task.signal, unconfined, outputFile })
      })
      const text = output.trimEnd()
      return exitCode === 0 ? completed(text) : failed('exit-code', `It exited with code ${exitCode}.`, text)
    },

    async finish({ record, run }, outcome) {
      const { outputFile } = record.facts
      if (outcome.value !== undefined || !outputFile) return outcome
      return { ...outcome, value: (await import('./pages.ts')).endOf(outputFile, run.settings.limits.resultChars) }
    },
  }
}

function checkRoom({ children, run }: Task): void {
  const live = children.filter(({ kind, status }) => kind === 'job' && !hasEnded(status)).map(({ id }) => id)
  if (live.length < run.settings.limits.jobsPerOwner) return
  const remedy = 'Wait for one with task_output, or stop one with task_stop.'
  throw new BatonError(
    'limit',
    `You have ${live.length} jobs running, which is the limit: ${live.join(', ')}. ${remedy}`,
  )
}
