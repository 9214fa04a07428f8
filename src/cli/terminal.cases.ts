import { expect, onTestFinished, vi } from 'vitest'
import { inTerminal } from '../../test/terminal.mjs'
import { BIN } from '../../test/world.ts'

export const CTRL_C = '\x03'
export const CTRL_D = '\x04'

/** Sets the title, clears the screen, writes the clipboard, rings, overwrites the line and reverses text. */
export const HOSTILE = 'a\x1b]0;title\x07b\x1b[2Jc\x1b]52;c;aGk=\x07d\x07e\rf\u009b31mg\u202eh'
export const DISARMED = 'abcdefgh'

export function expectHarmless(raw) {
  for (const sequence of ['\x1b]0;', '\x1b[2J', '\x1b]52', 'd\x07', 'e\r', '\u009b', '\u202e'])
    expect(raw.includes(sequence), JSON.stringify(sequence)).toBe(false)
}

/** The built CLI in a terminal. `shows` waits until the screen has some text, and gives the screen. */
export function terminal(w, args, { env, ...size } = {}) {
  const opened = inTerminal(process.execPath, [BIN, ...args], { cwd: w.repo, env: { ...w.env, ...env }, ...size })
  onTestFinished(() => opened.kill())
  opened.shows = (text) =>
    vi.waitFor(
      () => {
        expect(opened.screen()).toMatch(text)
        return opened.screen()
      },
      { timeout: 30_000, interval: 10 },
    )
  return opened
}

/** A reply that the test lets go of. */
export function gate() {
  let open
  const opened = new Promise((resolve) => (open = resolve))
  return Object.assign(opened, { open })
}
