import { quote, readHeard, textOf } from '../agent/inbox.ts'
import { AS_CHILD, AS_ROOT, ON_A_WORKER, surroundings } from '../agent/prompts.ts'
import type { Turn } from '../agent/provider.ts'
import { guides } from '../agent/system-prompt.ts'
import type { Tool } from '../agent/tool.ts'
import { SUBMIT_RESULT } from '../agent/tools/submit-result.ts'
import type { Event } from '../kernel/events.ts'
import type { SessionState } from './state.ts'
import { BRIDGE_NAME, type Exchange } from './vendor.ts'

const UNATTENDED =
  'You are run by Baton, an orchestrator. Work on your own until the task is done. Lines that start with [Baton] are from it.'

const RESULT_WANTED = `[Baton] Give your result by calling the ${SUBMIT_RESULT} tool of the MCP server "${BRIDGE_NAME}". Only that is passed on.`

const CUT_OFF =
  '[Baton] You were cut off while working on the message below. Carry on, without redoing what is done. A command that was running may have had all, some or none of its effect: check before you repeat it.'

const REPEAT_CALLS = 'Work that you delegated has gone on: repeat the same call to get its result.'

const SESSION_LOST =
  '[Baton] Your earlier session was lost. The workspace keeps your work, so look there before you redo any.'

export const END_TURN = 'Your turn is over: make no more calls, and reply with one short line.'

const join = (parts: (string | false | undefined)[]) => parts.filter(Boolean).join('\n\n')

/** What is added to the vendor's own system prompt. */
export function instructionsFor(
  { task, services, place }: Turn,
  served: Tool[],
): Pick<Exchange, 'instructions' | 'guides'> {
  const where = surroundings(place.cwd, place.mode, services.settings.network)
  const instructions = join([
    [UNATTENDED, task.record.parent === null ? AS_ROOT : AS_CHILD, where].join('\n'),
    services.settings.cluster && ON_A_WORKER,
    served.length > 0 &&
      `Baton's tools are on the MCP server "${BRIDGE_NAME}": ${served.map(({ name }) => name).join(', ')}.`,
    task.spec.persona,
  ])
  return { instructions, guides: task.spec.guides === false ? '' : services.workspace.preview(join(guides(services))) }
}

/** With the repository's config off, a vendor reads no guides by itself. */
export const withGuides = ({ instructions, guides, trusted }: Exchange): string =>
  join([instructions, !trusted && guides])

/** The next message. A vendor that was cut off may not have saved the turn's message, so it is given that again. */
export function promptFor({ task, services, prompt, schema }: Turn, state: SessionState, cut: boolean): string {
  const message = join([prompt, schema && RESULT_WANTED])
  if (!state.session) {
    if (!state.lostSession) return message
    const earlier = earlierTurns(task.log)
    return join([SESSION_LOST, earlier && quote('earlier', services.workspace.preview(earlier)), message])
  }
  if (state.nudge) return `[Baton] ${state.nudge}`
  return cut ? join([state.unanswered.size ? `${CUT_OFF} ${REPEAT_CALLS}` : CUT_OFF, message]) : message
}

function earlierTurns(log: readonly Event[]): string {
  const over = log.slice(0, log.findLastIndex(({ type }) => type === 'agent.answer') + 1)
  return join(
    over.flatMap((event) => {
      if (event.type === 'heard') return readHeard(log, event).map(({ text }) => `You were told: ${text}`)
      return event.type === 'agent.answer' ? `You answered: ${textOf(event.outcome.value)}` : []
    }),
  )
}
