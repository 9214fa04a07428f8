// Puts a run's approvals and questions to the person at the terminal, one at a time.
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../kernel/errors.ts'
import type { Baton } from '../../library/baton.ts'
import type { RunStatus } from '../../library/summary.ts'
import { answer, wantsYesOrNo } from './answer.ts'
import { widthOf } from './fit.ts'
import type { Display } from './follow.ts'
import { type Line, type Surface, toned } from './line.ts'
import { type Asked, questionLines, questionsOf } from './summary.ts'

const TYPE_AHEAD_MS = 100

export function createAsker(baton: Baton, display: Display, surface: Surface) {
  let current: { asked: Asked; withdrawn: AbortController; done: Promise<void> } | undefined
  let left = false
  // A terminal that has hung up fails every call, and its signal is already pausing the run.
  process.stdin.on('error', () => {})

  /** Undefined if the question was withdrawn, or the person left. */
  async function read(asked: Asked, complaint: Line[], signal: AbortSignal): Promise<string | undefined> {
    await discardTypeAhead()
    if (signal.aborted) return undefined
    const prompt = wantsYesOrNo(asked) ? `${asked.kind === 'approval' ? 'Allow it? ' : ''}[y/n] › ` : '› '
    const input = createInterface({ input: process.stdin, output: process.stderr, prompt, signal })
    const question = [...complaint, ...questionLines(asked)]
    const unpin = display.pin?.(question, input)
    if (!unpin) surface.write(question)
    input.prompt()
    const text = await new Promise<string | undefined>((resolve) => {
      const leave = () => resolve(undefined)
      input.once('line', resolve).once('close', leave).on('error', leave)
    })
    const rows =
      text === undefined ? input.getCursorPos().rows : Math.floor(widthOf([prompt, text]) / surface.width) + 1
    input.close()
    unpin?.(text === undefined ? [] : [[prompt, text]], rows)
    return text
  }

  async function ask(asked: Asked, signal: AbortSignal): Promise<void> {
    for (let complaint: Line[] = []; ; ) {
      const text = await read(asked, complaint, signal)
      if (signal.aborted) return
      if (text === undefined) {
        // The prompt has taken Ctrl-C or Ctrl-D as a key. It means here what it means anywhere else in the run.
        left = true
        return void process.kill(process.pid, 'SIGINT')
      }
      try {
        return await answer(baton, asked, text)
      } catch (error) {
        complaint = [[toned('red', messageOf(error))]]
      }
    }
  }

  return {
    /** Asks the oldest open question, and withdraws one that has been answered from somewhere else. */
    notice(run: RunStatus): void {
      const open = questionsOf(run)
      const [asked] = open
      if (current) {
        const { task, key } = current.asked
        if (!open.some((each) => each.task === task && each.key === key)) current.withdrawn.abort()
      } else if (asked && !left) {
        const withdrawn = new AbortController()
        current = { asked, withdrawn, done: ask(asked, withdrawn.signal).finally(() => (current = undefined)) }
      }
    },
    async close(): Promise<void> {
      current?.withdrawn.abort()
      await current?.done
    },
  }
}

/** What was typed before the question appeared is no answer to it. */
async function discardTypeAhead(): Promise<void> {
  let interrupted = false
  const discard = (keys: Buffer) => (interrupted ||= keys.includes('\x03'))
  process.stdin.setRawMode(true).on('data', discard).resume()
  await sleep(TYPE_AHEAD_MS)
  process.stdin.setRawMode(false).off('data', discard).pause()
  if (interrupted) process.kill(process.pid, 'SIGINT')
}
