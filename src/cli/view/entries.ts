// A transcript as lines, for `logs` and for chat.
import type { Source } from '../../kernel/events.ts'
import type { Outcome } from '../../kernel/values.ts'
import type { CallOutput, Entry } from '../../library/transcript.ts'
import { answerText, excerpt, plural, valueText } from '../../library/words.ts'
import { clip, paragraph } from './fit.ts'
import { bold, dim, type Line, rowsOf, type Tone, toned } from './line.ts'
import { LOOKS, markOf } from './marks.ts'
import { questionLines } from './summary.ts'

const PREVIEW_ROWS = 6
/** A command says at its end how it went. */
const LAST_ROWS = 3
const COLLECTS = ['subagent', 'workflow', 'task_output']

export interface Detail {
  width: number
  /** Whole inputs and results, and the model's reasoning. */
  full?: boolean
}

/**
 * Gives the function that puts one task's entries in reading order. A model makes several calls at once and their
 * results come later, in the same order; so each call is held back until the one before it has its result.
 */
export function inReadingOrder(): (entry: Entry) => Entry[] {
  const open: Entry<'call'>[] = []
  let lastReply: string | undefined
  return (entry) => {
    if (entry.type === 'reply') lastReply = entry.text
    // An agent's value is its last reply, which has just been shown.
    if (entry.type === 'ending' && entry.outcome.value === lastReply)
      return [{ ...entry, outcome: { ...entry.outcome, value: null } }]
    // A call that waits for a child is about to show the child's value as its result.
    if (entry.type === 'notice' && COLLECTS.includes(open[0]?.tool ?? ''))
      return [{ ...entry, child: { ...entry.child, outcome: { ...entry.child.outcome, value: null } } }]
    if (entry.type !== 'call') return [entry]
    if (!entry.result) return open.push(entry) === 1 ? [entry] : []
    if (open[0]?.id !== entry.id) return [{ ...entry, result: undefined }, entry]
    open.shift()
    return [entry, ...open.slice(0, 1)]
  }
}

/** A call is shown in two parts: without its result it gives its heading, and with it the result alone. */
export function entryLines(entry: Entry, detail: Detail): Line[] {
  const { width, full } = detail
  switch (entry.type) {
    case 'message':
      if (entry.source.from === 'person') return paragraph([toned('cyan', '› ')], entry.text, width, 'bold')
      return [[toned('cyan', '› '), dim(`from ${nameOf(entry.source)}`)], ...preview(entry.text, detail, undefined, 20)]
    case 'notice': {
      const { task, label, outcome } = entry.child
      const head = [
        markOf(outcome.status),
        ` ${task} `,
        bold(label),
        ' ',
        toned(LOOKS[outcome.status].tone, outcome.status),
      ]
      return [clip(head, width), ...outcomeLines(outcome, detail)]
    }
    case 'reasoning':
      return full ? paragraph(['  '], entry.text, width, 'dim') : []
    case 'reply':
      return paragraph(['● '], entry.text, width)
    case 'call':
      return entry.result ? resultLines(entry.result, detail) : callLines(entry, detail)
    case 'note':
      if (entry.level === 'warning') return paragraph([toned('yellow', '! ')], entry.text, width, 'yellow')
      return paragraph([dim('· ')], entry.text, width)
    case 'phase':
      return [clip([dim('── '), bold(entry.title)], width)]
    case 'question':
      return questionLines({ ...entry.question, task: entry.task })
    case 'answer':
      return paragraph([toned('cyan', '› ')], answerText(entry.value), width, 'bold')
    case 'ending': {
      const { status } = entry.outcome
      return [[markOf(status), ' ', toned(LOOKS[status].tone, status)], ...outcomeLines(entry.outcome, detail)]
    }
  }
}

const nameOf = (source: Source) => ('task' in source ? `its ${source.from}, ${source.task}` : 'Baton')

function callLines({ tool, subject, input }: Entry<'call'>, detail: Detail): Line[] {
  const head = [toned('cyan', '→ '), bold(tool), ' ', excerpt(subject)]
  if (detail.full) return [clip(head, detail.width), ...preview(valueText(input), detail, 'dim')]
  const { old_text, new_text } = Object(input)
  const side = (sign: string, text: unknown, tone: Tone) =>
    typeof text === 'string' && text ? preview(text.trimEnd().replace(/^/gm, sign), detail, tone) : []
  return [clip(head, detail.width), ...side('- ', old_text, 'red'), ...side('+ ', new_text, 'green')]
}

const resultLines = ({ text, error }: CallOutput, detail: Detail) => preview(text, detail, error ? 'red' : 'dim')

function outcomeLines(outcome: Outcome, detail: Detail): Line[] {
  const why = outcome.status === 'completed' ? [] : paragraph(['  '], outcome.reason.message, detail.width)
  return [...why, ...preview(valueText(outcome.value), detail)]
}

/** Another's text, set off by a rule. Unless all is asked for, only its first and last rows are shown. */
function preview(text: string, { width, full }: Detail, tone?: Tone, most = PREVIEW_ROWS): Line[] {
  if (!text.trim()) return []
  const rule = dim('  │ ')
  if (full) return paragraph([], text, width - 4, tone).map((line) => [rule, ...line])
  const rows = rowsOf(text)
  const ruled = (row: string) => clip([rule, toned(tone, excerpt(row))], width)
  if (rows.length <= most + 1) return rows.map(ruled)
  const gap = [rule, dim(`… ${plural(rows.length - most, 'more line')}`)]
  return [...rows.slice(0, most - LAST_ROWS).map(ruled), gap, ...rows.slice(-LAST_ROWS).map(ruled)]
}
