// A world whose store is PostgreSQL, with workers that share nothing else.
import fs from 'node:fs'
import path from 'node:path'
import { afterAll, beforeAll, beforeEach } from 'vitest'
import { POSTGRES, sql, startPostgres } from './postgres.mjs'
import { until, world } from './world.ts'

/** Starts a server for the tests of this file. Where there is none they skip, except in CI. */
export function usePostgres() {
  const server = {}
  const isSkipped = !POSTGRES && process.env.CI !== 'true'
  beforeEach(({ skip }) => skip(isSkipped, 'PostgreSQL is not installed'))
  beforeAll(async () => void (isSkipped || Object.assign(server, await startPostgres())))
  afterAll(() => server.remove?.())
  return server
}

/** The worker that sent a request: each has its name for a key. */
export const senderOf = (request) => request.headers.authorization?.replace('Bearer ', '')

/** Waits until a worker has declined the run, and gives the reason that `status` shows. */
export const whyWaiting = (w, { id }) =>
  until(async () => {
    const { status, reason } = await w.baton.summary(id)
    return status === 'waiting' && reason?.code === 'no-worker' && reason.message
  })

export async function clusterWorld(server, ...rest) {
  const w = await world(...rest)
  const url = await server.database()
  w.env.BATON_DATABASE_URL = url

  function machine(name, env) {
    const home = path.join(w.root, name)
    fs.mkdirSync(home, { recursive: true })
    return {
      cwd: home,
      env: { ...w.env, HOME: home, BATON_HOME: path.join(home, 'baton'), BATON_API_KEY: name, ...env },
    }
  }

  return Object.assign(w, {
    sql: (text, values) => sql(url, text, values),
    /** A worker in this process. */
    worker: (name, { env, ...options } = {}) => w.open(machine(name, env)).worker(options),
    /** A worker in a process of its own, once it is taking runs. */
    async spawnWorker(name, ...flags) {
      const worker = w.spawn(['worker', ...flags], machine(name))
      await until(() => /is taking/.test(worker.err) || worker.child.exitCode !== null)
      return worker
    },
    /** Does what pg-boss does once a dead worker's heartbeats have lapsed, and so spares a wait of ten seconds or more. */
    lapse: () => w.sql("UPDATE baton_queue.job SET state = 'retry' WHERE state = 'active'"),
    queue: (prompt, options) => w.baton.run(prompt, { id: 'r', detach: true, ...options }),
    checkoutsOf(name) {
      const folder = path.join(w.root, name, 'baton', 'checkouts')
      return fs.existsSync(folder)
        ? fs.readdirSync(folder).flatMap((each) => fs.readdirSync(path.join(folder, each)))
        : []
    },
  })
}
