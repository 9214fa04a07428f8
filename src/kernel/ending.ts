import { BatonError, messageOf } from './errors.ts'
import type { Source } from './events.ts'
import { reopens, type TaskRecord, type TaskState } from './task-state.ts'
import type { Tree } from './tree.ts'
import type { Outcome } from './values.ts'

const DIAGNOSTIC_BYTES = 4096

const STOPPED_BY: Record<Source['from'], string> = {
  person: 'A person cancelled it.',
  parent: 'It was stopped by a task above it.',
  goal: 'It was stopped by its goal.',
  child: 'It was stopped.',
  runtime: 'It was stopped because its parent finished.',
}

export function cancellation({ stoppedBy = 'runtime', reason }: TaskRecord): Outcome {
  if (reason) return { status: 'failed', reason }
  return {
    status: 'cancelled',
    reason: { code: stoppedBy === 'person' ? 'user' : 'stopped', message: STOPPED_BY[stoppedBy] },
  }
}

export function failure(error: unknown): Outcome {
  if (error instanceof BatonError) return { status: 'failed', reason: { code: error.code, message: error.message } }
  // Only the frames: a message may quote a file or a tool's input.
  const frames = error instanceof Error ? error.stack?.match(/^ +at .*$/gm)?.join('\n') : undefined
  const diagnostic = frames && Buffer.from(frames).toString('utf8', 0, DIAGNOSTIC_BYTES - 3)
  return { status: 'failed', reason: { code: 'internal', message: messageOf(error).slice(0, 500), diagnostic } }
}

/** Writes a task's ending and the notice to its parent in one tick, and so in one commit. */
export function writeEnding(tree: Tree, state: TaskState, outcome: Outcome, parent?: TaskState): void {
  const { id, kind, label, status, stoppedBy } = state.record
  // A waiting message reopens a task as it ends. That would undo a stop, and a task that fails before it has taken any
  // message would fail again for ever.
  const discard = status === 'stopping' || (outcome.status === 'failed' && !state.hasHeard)
  const messages = discard ? [...state.inbox.values()].filter((each) => reopens(each, outcome)).map(({ n }) => n) : []
  if (messages.length) tree.write(state, { type: 'dropped', messages })
  const { n } = tree.write(state, { type: 'ended', outcome })
  if (!parent) return
  const quiet = stoppedBy === 'runtime' || ['stopping', 'cancelled', 'failed'].includes(parent.record.status)
  const notice = { task: id, kind, label, ending: n, outcome }
  tree.write(parent, {
    type: 'message',
    text: '',
    source: { from: 'runtime' },
    delivery: quiet ? 'quiet' : 'step',
    notice,
  })
}
