import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { createInterface } from 'node:readline'
import { packageFile } from '../../kernel/package.ts'
import { createBaton } from '../../library/baton.ts'
import { sandboxState } from '../../library/doctor.ts'
import { startScriptedModel } from '../../testing/index.ts'
import { dieOf } from '../exit.ts'
import { paragraph } from '../view/fit.ts'
import { bold, dim, type Line, surfaceOf, toned } from '../view/line.ts'

export const AT_ONCE = 3

export type Stage = Awaited<ReturnType<typeof openStage>>

/** A temporary home, a scripted model and the screen. None of the user's keys, settings or runs are in reach. */
export async function openStage() {
  const root = realpathSync(mkdtempSync(path.join(os.tmpdir(), 'baton-demo-')))
  const repo = path.join(root, 'shop')
  const model = await startScriptedModel(() => undefined)
  const env = {
    PATH: [process.env.PATH, path.dirname(process.execPath)].join(path.delimiter),
    HOME: root,
    BATON_HOME: path.join(root, 'baton'),
    BATON_MODEL: 'compat/scripted',
    BATON_BASE_URL: model.url,
  }
  mkdirSync(env.BATON_HOME)
  const config = { concurrency: AT_ONCE, budgetTokens: '100k' }
  writeFileSync(path.join(env.BATON_HOME, 'config.json'), JSON.stringify(config))
  const sandbox = sandboxState(env)
  const library = createBaton({ env, cwd: repo })
  const screen = surfaceOf(process.stdout)
  const say = (...lines: Line[]) => screen.write(lines.map((line) => ['  ', ...line]))
  let stop = () => {}
  function cleanUp(): void {
    stop()
    rmSync(root, { recursive: true, force: true, maxRetries: 5 })
  }
  process.once('exit', cleanUp)
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => {
      cleanUp()
      dieOf(signal)
    })

  return {
    repo,
    env,
    model,
    sandbox,
    library,
    say,
    heading: (number: number, text: string) => screen.write([[], [toned('cyan', `${number} `), bold(text)], []]),
    title: (...lines: Line[]) => screen.write(lines),

    /** Runs Baton as a process of its own, and shows the command and its progress. */
    baton(...args: string[]) {
      const typed = ['baton', ...args].map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ')
      say(...paragraph([dim('$ ')], typed, screen.width - 2, 'bold'))
      // Every command is the demo's own, so a machine without a sandbox can run them as they are.
      const flags = sandbox.available ? [] : ['--sandbox', 'full-access']
      const child = spawn(process.execPath, [packageFile('dist/baton.cjs'), ...args, ...flags], {
        cwd: repo,
        env,
        stdio: ['ignore', 'ignore', 'pipe'],
      })
      stop = () => void child.kill('SIGKILL')
      createInterface({ input: child.stderr }).on('line', (line) => say([dim(`│ ${line}`)]))
      return { kill: stop, ended: once(child, 'close') }
    },

    async close() {
      await library.close()
      await model.close()
    },
  }
}
