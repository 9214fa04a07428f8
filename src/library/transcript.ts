// A log as people read it. Every front door shows these entries, so none of them has to know the events.
import type {} from '../agent/events.ts'
import type {} from '../jobs/events.ts'
import type { Event, Notice, Question, Source } from '../kernel/events.ts'
import type { Json, Outcome } from '../kernel/values.ts'

export interface CallOutput {
  text: string
  error?: true
}

type Content =
  | { type: 'message'; source: Source; text: string }
  /** A child's ending, as its parent was told of it. */
  | { type: 'notice'; child: Notice }
  | { type: 'reasoning' | 'reply'; text: string }
  /** `subject` is the part of the input that says most, such as the path or the command. */
  | { type: 'call'; tool: string; subject: string; input: Json; result?: CallOutput }
  | { type: 'note'; text: string; level: 'info' | 'warning' }
  | { type: 'phase'; title: string }
  | { type: 'question'; question: Question }
  | { type: 'answer'; key: string; value: Json }
  | { type: 'ending'; outcome: Outcome }

/** All its text is as a model, a command or a person wrote it: whoever shows it must keep it from acting. */
export type Entry<T extends Content['type'] = Content['type']> = Content & {
  type: T
  /** Unique in the run. A call is given twice under one id: when it is made, and again with its result. */
  id: string
  task: string
  at: number
}

const NO_RESULT: CallOutput = { text: 'The turn ended before this call gave a result.', error: true }

/** Gives the function that turns each next event into its entries. The events may be one task's or a whole run's. */
export function transcriber(): (event: Event) => Entry[] {
  /** The calls that have no result yet, by task and then by the model's id for them. */
  const open = new Map<string, Map<string, Entry<'call'>>>()

  return (event) => {
    const { task, seq, at } = event
    const stamp = (content: Content, index: number): Entry => ({ ...content, id: `${seq}.${index}`, task, at })
    const calls = open.get(task)
    switch (event.type) {
      case 'agent.reply':
        return event.content.flatMap((part, index) => {
          if (part.type === 'text' || part.type === 'reasoning')
            return part.text.trim()
              ? stamp({ type: part.type === 'text' ? 'reply' : part.type, text: part.text }, index)
              : []
          if (part.type !== 'tool-call') return []
          const call = stamp(callOf(part.toolName, part.input as Json), index) as Entry<'call'>
          open.set(task, (open.get(task) ?? new Map()).set(part.toolCallId, call))
          return call
        })
      case 'agent.result': {
        const call = calls?.get(event.call)
        calls?.delete(event.call)
        const result = { text: event.text, error: event.error }
        // A reader who began in the middle of the log has not seen the call.
        return [call ? { ...call, result } : stamp(callOf(event.name, {}, result), 0)]
      }
      case 'agent.answer':
      case 'ended':
        open.delete(task)
        return [
          ...Array.from(calls?.values() ?? [], (call) => ({ ...call, result: NO_RESULT })),
          ...contentOf(event).map(stamp),
        ]
      default:
        return contentOf(event).map(stamp)
    }
  }
}

/** The entries of a whole log, each call once, in the place where it was made and with its result if it has one. */
export function transcriptOf(events: readonly Event[]): Entry[] {
  const entries = events.flatMap(transcriber())
  return [...new Map(entries.map((entry) => [entry.id, entry])).values()]
}

function callOf(tool: string, input: Json, result?: CallOutput): Content {
  const fields = input && typeof input === 'object' && !Array.isArray(input) ? input : { input }
  const { description, command, pattern, path } = fields
  const texts = [command, pattern, path, description, ...Object.values(fields).flat()]
  return { type: 'call', tool, subject: texts.find((each) => typeof each === 'string') ?? '', input, result }
}

const note = (text: string, level: 'info' | 'warning' = 'info'): Content[] => [{ type: 'note', text, level }]

function contentOf(event: Event): Content[] {
  switch (event.type) {
    case 'message':
      if (event.notice) return [{ type: 'notice', child: event.notice }]
      return event.text ? [{ type: 'message', source: event.source, text: event.text }] : []
    case 'agent.activity': {
      if ('text' in event) return [{ type: 'reply', text: event.text }]
      return [callOf(event.tool, event.input, { text: event.output ?? '', error: event.error })]
    }
    case 'said':
      return note(event.text, event.level)
    case 'agent.nudge':
      return note(event.text)
    case 'agent.pruned':
      return note('Old results were cut short, to fit the model’s window.')
    case 'agent.summarised':
      return note('The earlier steps were summarised, to fit the model’s window.')
    case 'interrupted':
      return note('The turn was interrupted.', 'warning')
    case 'replaced':
      return note(event.replaced ? 'A later attempt took the place of this one.' : 'This attempt counts again.')
    case 'noted':
      if (event.facts.outputFile) return note(`Its output goes to ${event.facts.outputFile}`)
      return event.facts.phase ? [{ type: 'phase', title: event.facts.phase }] : []
    case 'asked': {
      const { key, kind, text, schema } = event
      return [{ type: 'question', question: { key, kind, text, schema } }]
    }
    case 'answered':
      if (event.value === undefined) return note('The question was withdrawn.')
      return [{ type: 'answer', key: event.key, value: event.value }]
    case 'ended':
      return [{ type: 'ending', outcome: event.outcome }]
    default:
      return []
  }
}
