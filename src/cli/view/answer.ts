// What a person types in reply to a question, wherever it was put.
import { BatonError } from '../../kernel/errors.ts'
import type { Baton } from '../../library/baton.ts'
import { runOf } from '../../library/inspect.ts'
import { type Asked, questionsOf } from './summary.ts'

export const wantsYesOrNo = ({ kind, schema }: Asked): boolean => kind === 'approval' || schema?.type === 'boolean'

export const yesOrNo = (text: string): boolean | undefined =>
  /^(y|yes|true)$/i.test(text.trim()) ? true : /^(n|no|false)$/i.test(text.trim()) ? false : undefined

/** Answers this very question, by its key, so that a yes never lands on a later one. Refuses what does not fit. */
export async function answer(baton: Baton, asked: Asked, text: string): Promise<void> {
  const { task, key, kind } = asked
  const value = wantsYesOrNo(asked) ? yesOrNo(text) : text.trim() || undefined
  if (value === undefined) throw new BatonError('invalid', wantsYesOrNo(asked) ? 'Type y or n.' : 'Type an answer.')
  if (kind === 'question') return baton.answer(task, value, key)
  return value ? baton.approve(task, key) : baton.deny(task, key)
}

/** Answers a task's oldest open question. One that wants a boolean takes yes or no, as it does at the prompt. */
export async function answerNext(baton: Baton, task: string, text: string): Promise<void> {
  const open = questionsOf(await baton.status(runOf(task), { tasks: [task] }))
  const asked = open.find(({ kind }) => kind === 'question')
  return asked && wantsYesOrNo(asked) ? answer(baton, asked, text) : baton.answer(task, text)
}
