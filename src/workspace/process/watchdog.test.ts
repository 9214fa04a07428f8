import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { uniqueSleep } from '../../../test/workspace.ts'
import { range, world } from '../../../test/world.ts'
import { toolCall } from '../../testing/index.ts'

test('after kill -9 in the middle of starting hundreds of commands, none is left', async () => {
  const COMMANDS = 300
  const sleep = uniqueSleep()
  const start = toolCall('bash', { command: `exec ${sleep.command}`, background: true })
  const w = await world(({ step }) => (step ? 'Waiting.' : range(COMMANDS, () => start)))
  w.config({ limits: { jobsPerOwner: COMMANDS } })
  const hook = path.join(w.root, 'hook.cjs')
  w.write(
    hook,
    `const processes = require('node:child_process'), { spawn } = processes
    let left = ${COMMANDS}
    processes.spawn = (...args) => {
      const child = spawn(...args)
      if (args[1].at(-1).endsWith('${sleep.command}') && --left === 0) process.kill(process.pid, 'SIGKILL')
      return child
    }`,
  )
  // The watchdog is a shell, and some shells give these letters' bytes a meaning of their own.
  const TMPDIR = `${w.root}/Ёшь  temp`
  fs.mkdirSync(TMPDIR)
  const env = { TMPDIR, NODE_OPTIONS: `--require ${hook}` }
  const { child, done } = w.spawn(['run', 'Go.', '--sandbox', 'full-access'], { env })
  await done
  expect(child.signalCode).toBe('SIGKILL')
  const scratch = () => fs.readdirSync(TMPDIR).filter((name) => name.startsWith('baton-'))
  await expect.poll(() => [sleep.alive(), scratch()], { timeout: 15_000 }).toEqual([0, []])
})
