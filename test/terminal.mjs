// A program in a real pseudo-terminal, whose screen is kept by a real terminal emulator.
import pty from '@lydell/node-pty'
import xterm from '@xterm/headless'

/** `done` gives the exit code, once the emulator has taken in all that the program wrote. */
export function inTerminal(file, args, { cwd, env, columns = 80, rows = 24 }) {
  const emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 20_000, allowProposedApi: true })
  const child = pty.spawn(file, args, { cwd, env, cols: columns, rows, name: env.TERM ?? 'xterm-256color' })
  const linesFrom = (first) => {
    const buffer = emulator.buffer.active
    let text = ''
    for (let y = first; y < buffer.length; y++) {
      const line = buffer.getLine(y)
      text += (line.isWrapped ? '' : '\n') + line.translateToString(true)
    }
    return text.replace(/ +$/gm, '').replace(/^\n/, '').trimEnd()
  }
  const terminal = {
    emulator,
    /** Every byte so far. */
    raw: '',
    /** What can be seen now; and that with all that has scrolled away. */
    screen: () => linesFrom(emulator.buffer.active.baseY),
    history: () => linesFrom(0),
    type: (keys) => child.write(keys),
    /** As when its window is closed, or the connection drops. */
    hangUp: () => child.destroy(),
    resize(width, height) {
      emulator.resize(width, height)
      child.resize(width, height)
    },
    done: new Promise((resolve) => {
      child.onExit(({ exitCode, signal }) => {
        terminal.ended = true
        emulator.write('', () => resolve(signal ? 128 + signal : exitCode))
      })
    }),
    kill(signal = 'SIGKILL') {
      if (!terminal.ended) child.kill(signal)
      return terminal.done
    },
  }
  child.onData((data) => {
    terminal.raw += data
    emulator.write(data)
  })
  // Its replies to a program's queries.
  emulator.onData((data) => terminal.ended || child.write(data))
  return terminal
}
