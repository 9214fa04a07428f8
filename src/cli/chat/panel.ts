// The rows around a chat's editor, which change as the run does.
import { hasEnded } from '../../kernel/values.ts'
import type { RunStatus } from '../../library/summary.ts'
import { wantsYesOrNo } from '../view/answer.ts'
import { clip } from '../view/fit.ts'
import { dim, dotted, type Line, toned } from '../view/line.ts'
import { markOf } from '../view/marks.ts'
import { outline } from '../view/outline.ts'
import { spending } from '../view/summary.ts'
import { doing, type Page, treeLines } from '../view/tree.ts'
import type { Conversation } from './conversation.ts'

/** What is at work under the agent, and what the agent itself is doing or asking. */
export function aboveEditor(run: RunStatus, { busy, questions }: Conversation, page: Page, room: number): Line[] {
  const [root] = run.tasks
  const inHand = run.tasks.filter(({ parent, status }) => parent !== run.run || !hasEnded(status))
  const tree = treeLines(run, outline(inHand, room), page)
  const [asked] = questions
  const lines = root && busy && !asked ? [[markOf('running', page.frame), ' ', doing(root)], ...tree] : tree
  if (asked) lines.push([toned('yellow', `? Type ${wantsYesOrNo(asked) ? 'y or n' : 'your answer'}, and press Enter.`)])
  return lines.map((line) => clip(line, page.width))
}

export function belowEditor(run: RunStatus, hint: string, width: number): Line {
  return clip(dotted(dim(hint), spending(run), dim(run.model ?? run.agent)), width)
}
