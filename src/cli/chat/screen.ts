// A chat in a terminal: the transcript, which scrolls away as in any shell, and under it an editor that is always open.
import {
  CombinedAutocompleteProvider,
  Container,
  Editor,
  isKeyRelease,
  matchesKey,
  ProcessTerminal,
  setCapabilities,
  TuiMainScreen,
} from '@earendil-works/pi-tui'
import { messageOf } from '../../kernel/errors.ts'
import type { Entry } from '../../library/transcript.ts'
import { answer, wantsYesOrNo, yesOrNo } from '../view/answer.ts'
import { entryLines } from '../view/entries.ts'
import { paragraph } from '../view/fit.ts'
import { repeat } from '../view/follow.ts'
import { type Line, surfaceOf, toned } from '../view/line.ts'
import type { Asked } from '../view/summary.ts'
import { createBlocks, fixed, ifItFits } from './blocks.ts'
import { COMMANDS, enter } from './commands.ts'
import type { Conversation } from './conversation.ts'
import { aboveEditor, belowEditor } from './panel.ts'

const FRAME_MS = 125
/** More than a window holds. A reply is drawn again as each piece of it comes, and only its end is in view. */
const DRAFT_CHARS = 20_000

export async function talk(conversation: Conversation): Promise<void> {
  const { baton, handle } = conversation
  const surface = surfaceOf(process.stdout)
  const blocks = createBlocks(surface.colour)
  // A model's link is shown as its address, and is never handed to the terminal.
  setCapabilities({ images: null, hyperlinks: false, trueColor: false })
  const tui = new TuiMainScreen(new ProcessTerminal())
  const transcript = new Container()
  const editor = new Editor(tui, blocks.editor, { paddingX: 2 })
  let run = await handle.status()
  let frame = 0
  let draft = fixed(() => [])
  /** Ctrl-C was the last key, and found nothing to interrupt or to clear. */
  let leaving = false
  /** The question that was open when the person began to type. One that came later is not what they are answering. */
  let addressed: Asked | undefined
  let entering = Promise.resolve()

  function append(draw: (width: number) => string[]): void {
    transcript.addChild(fixed(draw))
    tui.requestRender()
  }
  const appendLines = (lines: (width: number) => Line[]) => append((width) => blocks.rows(lines(width), width))

  function show(entry: Entry, past: boolean): void {
    if (past && entry.type === 'message' && entry.source.from === 'person') editor.addToHistory(entry.text)
    const joins = ['note', 'answer', 'reasoning'].includes(entry.type) || (entry.type === 'call' && entry.result)
    const from = entry.type === 'note' && entry.task !== handle.id ? { text: `${entry.task}: ${entry.text}` } : {}
    if (entry.type === 'reply') append((width) => ['', ...blocks.reply(entry.text, width)])
    else appendLines((width) => [...(joins ? [] : [[]]), ...entryLines({ ...entry, ...from }, { width })])
  }

  /** Never taller than the window: to change a row that has scrolled away, the library must draw everything again. */
  function foot(width: number): string[] {
    const hint = leaving ? 'Ctrl-C again leaves' : conversation.busy ? 'Enter steers, Ctrl-C interrupts' : '/help'
    const input = [...editor.render(width), ...blocks.rows([belowEditor(run, hint, width)], width)]
    const room = Math.max(0, surface.height - input.length - 2)
    const panel = blocks.rows(aboveEditor(run, conversation, { width, frame }, Math.floor(room / 3)), width)
    const written = draft.render(width)
    const tail = written.slice(Math.max(0, written.length - (room - panel.length)))
    return [...(tail.length ? ['', ...tail] : []), '', ...panel, ...input]
  }

  async function submit(text: string, asked: Asked | undefined): Promise<void> {
    const isCommand = /^\/[a-z]+(\s|$)/i.test(text)
    const answers = asked && !isCommand && (!wantsYesOrNo(asked) || yesOrNo(text) !== undefined)
    if (isCommand) appendLines((width) => [[], ...paragraph([toned('cyan', '› ')], text, width, 'bold')])
    try {
      if (answers) return await answer(baton, asked, text)
      const lines = await enter(conversation, text, surface.width)
      appendLines(() => lines)
    } catch (error) {
      appendLines((width) => paragraph([toned('red', '✗ ')], messageOf(error), width, 'red'))
    }
  }

  function onKey(key: string) {
    if (isKeyRelease(key)) return undefined
    const again = leaving
    leaving = false
    if (matchesKey(key, 'ctrl+c')) {
      if (conversation.busy) inTurn(() => handle.interrupt())
      else if (editor.getText()) editor.setText('')
      else if (again) inTurn(() => conversation.leave())
      else leaving = true
    } else if (matchesKey(key, 'ctrl+d') && !editor.getText()) inTurn(() => conversation.leave())
    else {
      if (!editor.getText()) addressed = conversation.questions[0]
      return undefined
    }
    tui.requestRender()
    return { consume: true }
  }

  /** One thing at a time, in the order in which it was typed. */
  function inTurn(act: () => Promise<void>): void {
    entering = entering.then(act).catch(() => {})
  }

  editor.onSubmit = (text) => {
    const asked = addressed
    if (!text) return
    editor.addToHistory(text)
    inTurn(() => submit(text, asked))
  }
  const commands = Object.entries(COMMANDS).map(([name, { description }]) => ({ name, description }))
  editor.setAutocompleteProvider(new CombinedAutocompleteProvider(commands, run.cwd))
  tui.addChild(transcript)
  tui.addChild({ render: ifItFits(foot), invalidate: () => editor.invalidate() })
  tui.setFocus(editor)
  tui.addInputListener(onKey)

  await conversation.begin({
    entry: show,
    draft(text) {
      draft = fixed((width) => (text.trim() ? blocks.reply(text.slice(-DRAFT_CHARS), width) : []))
      tui.requestRender()
    },
  })
  // A terminal that has hung up fails every call, and its signal is already pausing the run.
  process.stdin.on('error', () => {})
  tui.start()
  const stop = repeat(FRAME_MS, async () => {
    run = await handle.status()
    frame++
    tui.requestRender()
  })

  await handle.result
  await stop()
  // As it stops, the library writes a space over the start of the last row, so that row must be empty.
  append(() => [''])
  tui.clear()
  tui.addChild(transcript)
  tui.renderNow()
  // The release of the last key must not reach the shell.
  await tui.terminal.drainInput()
  tui.stop()
}
