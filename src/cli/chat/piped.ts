// A chat with no screen: each line of standard input is entered once the agent has answered the one before.
import { createInterface } from 'node:readline'
import { messageOf } from '../../kernel/errors.ts'
import type { StartFlags } from '../options.ts'
import { print } from '../output.ts'
import { answer } from '../view/answer.ts'
import { entryLines } from '../view/entries.ts'
import { surfaceOf, toned } from '../view/line.ts'
import { howToAnswer } from '../view/summary.ts'
import { enter } from './commands.ts'
import type { Conversation } from './conversation.ts'

export async function talk(conversation: Conversation, { json, attended }: StartFlags): Promise<void> {
  const { baton, handle } = conversation
  const aside = surfaceOf(process.stderr)
  const output = json ? aside : surfaceOf(process.stdout)
  let wake = () => {}
  await conversation.begin({
    entry(entry, past) {
      if (past || (entry.type === 'message' && entry.source.from === 'person')) return
      if (entry.type === 'reply' && !json) return print(entry.text)
      aside.write(entryLines(entry, { width: aside.width }))
      if (entry.type === 'question' && !attended) aside.write([howToAnswer({ ...entry.question, task: entry.task })])
    },
    changed: () => wake(),
  })

  let over = false
  const lines = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })
  const stopped = handle.result.then(() => {
    over = true
    lines.close()
    wake()
  })
  // Only a person answers questions: a line that was written beforehand must never approve a command.
  const question = () => (attended ? conversation.questions[0] : undefined)

  for await (const line of lines) {
    const text = line.trim()
    const asked = question()
    while (!over && !asked && conversation.busy && !attended) await new Promise<void>((resolve) => (wake = resolve))
    if (over) break
    try {
      if (asked) await answer(baton, asked, text)
      else if (text) output.write(await enter(conversation, text, output.width))
    } catch (error) {
      aside.write([[toned('red', messageOf(error))]])
    }
  }
  await handle.endChat()
  await stopped
}
