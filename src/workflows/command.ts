// A script's `sh` is a task of its own, so that it is found again, approved, stopped and shown like any other child.
import { approveCommand, NO_SANDBOX } from '../agent/approval.ts'
import type { Services } from '../agent/services.ts'
import type { Task } from '../kernel/task.ts'
import { completed, failed, type Outcome } from '../kernel/values.ts'

export interface CommandSpec {
  command: string
  timeoutMs?: number
  /** It may be run again if it was cut off. */
  idempotent?: boolean
  /** How it ended in an earlier pass. That stands if the command turns out to change files, and so was work. */
  earlier?: Outcome
}

const CUT_OFF = 'The command was cut off, and its outcome is unknown: it may have had all, some or none of its effect.'

export async function runCommand(services: Services, task: Task<CommandSpec>): Promise<Outcome> {
  const { limits, network } = services.settings
  const { command, timeoutMs = limits.commandTimeoutMs, idempotent, earlier } = task.spec
  const place = services.workspace.at(task.scope)
  const harmless = idempotent || (place.mode === 'read-only' && !network)
  const wasBegun = task.log.some(({ type }) => type === 'command.begun')
  if (wasBegun && !harmless)
    return failed('interrupted', CUT_OFF, { exitCode: -1, stdout: '', stderr: CUT_OFF, interrupted: true })
  if (
    earlier &&
    !wasBegun &&
    (await (await import('./trial.ts')).provesToBeWork(services, task, command, timeoutMs, earlier))
  ) {
    task.note({ changedFiles: true })
    task.say('It changes a copy of the files, so it is not run again, and its earlier result stands.')
    return earlier
  }

  const unconfined = await place.needsApproval()
  if (unconfined) await approveCommand(task, 'command', command, NO_SANDBOX)
  const run = async () => {
    task.write({ type: 'command.begun' })
    await task.run.commit()
    return place.exec(command, { signal: task.signal, timeoutMs, unconfined, splitOutput: true })
  }
  task.show('running')
  const { exitCode, output: stdout, stderr, timedOut } = await task.shield(() => services.change(task, run))
  // A command that timed out completes too, because a pause that is waiting for it keeps only what completes.
  return completed({ exitCode, stdout, stderr, ...(timedOut && { timedOut }) })
}
