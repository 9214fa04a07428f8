import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { BatonError, messageOf } from '../kernel/errors.ts'
import { packageFile } from '../kernel/package.ts'
import { Run } from '../kernel/run.ts'
import type { Context } from './context.ts'
import { findRun } from './inspect.ts'
import type { Assembly } from './services.ts'

const POLL_MS = 20
const CAUSE_CHARS = 1000

/** Starts a process for a queued run, and stays until it has taken the run: afterwards nobody hears why it could not. */
export async function startOwner(context: Context, { run: id, kinds }: Assembly): Promise<void> {
  const store = await context.store()
  const owner = spawn(process.execPath, [packageFile('dist/baton.cjs'), 'resume', id], {
    env: { ...context.env, BATON_HOME: context.home },
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  let said = ''
  let exit: string | undefined
  owner.stderr.setEncoding('utf8').on('data', (text) => (said += text))
  once(owner, 'close')
    .then(([code, signal]) => `It exited with ${signal ?? code}.`, messageOf)
    .then((how) => (exit = how))

  try {
    for (let gone = exit; ; gone = exit) {
      const { record, owned } = await findRun(store, id)
      if (record.state !== 'queued' || !record.unfinished || (gone && owned)) return
      if (gone) break
      await sleep(POLL_MS)
    }
  } finally {
    owner.stderr.destroy()
    owner.unref()
  }

  const cause = said.trim().slice(0, CAUSE_CHARS) || exit
  const message = `The background process for ${id} did not start: ${cause}\nTo go on: baton resume ${id}`
  const run = await Run.claim(store, id)
  run.pause({ code: 'infra', message })
  await run.tend(kinds)
  throw new BatonError('unavailable', message)
}
