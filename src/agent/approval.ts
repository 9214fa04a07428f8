import { BatonError } from '../kernel/errors.ts'
import type { Task } from '../kernel/task.ts'

/**
 * Returns once a person has allowed a command to run outside the sandbox, and throws if they refuse or nobody can be
 * asked. Asking again under the same key gives the same answer.
 */
export async function approveCommand(task: Task, key: string, command: string, why: string): Promise<void> {
  const { presence, settings } = task.run
  if (task.answerTo(key) === undefined && !presence.attended && settings.approvals !== 'wait') {
    const remedy = 'A person can allow it by running with --approvals wait or --sandbox full-access.'
    throw new BatonError('denied', `This command needs approval (${why}), and nobody is attached. ${remedy}`)
  }
  const text = `Run this outside the sandbox (${why})?\n${command}`
  if ((await task.ask({ key, kind: 'approval', text })) !== true)
    throw new BatonError('denied', 'The person did not allow this command. Do not try it another way.')
}

export const NO_SANDBOX = 'this machine has no sandbox'
