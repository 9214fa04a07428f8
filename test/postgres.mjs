// A real PostgreSQL server on a free loopback port, for a test file or a benchmark.
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { promisify } from 'node:util'
import pg from 'pg'

const DEBIAN = '/usr/lib/postgresql'
const versions = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN).sort((a, b) => b - a) : []

/** The folder of PostgreSQL's programs, if this machine has them. */
export const POSTGRES = [
  ...versions.map((version) => `${DEBIAN}/${version}/bin`),
  ...(process.env.PATH ?? '').split(path.delimiter),
].find((folder) => fs.existsSync(path.join(folder, 'initdb')))

export const PASSWORD = 'password-of-this-test'

/** The server refuses to run as root. */
async function asOwner(...command) {
  const [program, ...args] = process.getuid() === 0 ? ['runuser', '-u', 'postgres', '--', ...command] : command
  const env = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', LC_ALL: 'C' }
  return (await promisify(execFile)(program, args, { cwd: '/', env })).stdout.trim()
}

export async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  return port
}

export async function sql(url, text, values) {
  const client = new pg.Client(url)
  await client.connect()
  return client
    .query(text, values)
    .then(({ rows }) => rows)
    .finally(() => client.end())
}

/** Only a benchmark needs `fsync`: what a server wrote outlives its crash in the system's cache. */
export async function startPostgres({ fsync = false } = {}) {
  if (!POSTGRES) throw new Error('PostgreSQL is not installed. On Debian: apt-get install postgresql')
  const folder = await asOwner('mktemp', '-d')
  const data = path.join(folder, 'data')
  const port = await freePort()
  fs.writeFileSync(path.join(folder, 'password'), PASSWORD, { mode: 0o644 })
  const login = ['-U', 'baton', '-A', 'scram-sha-256', `--pwfile=${folder}/password`]
  await asOwner(`${POSTGRES}/initdb`, '-D', data, ...login, '-E', 'UTF8', '--no-sync')
  const control = (...args) => asOwner(`${POSTGRES}/pg_ctl`, '-D', data, '-l', `${folder}/log`, '-w', ...args)
  const urlOf = (name) => `postgres://baton:${PASSWORD}@127.0.0.1:${port}/${name}`
  let databases = 0

  const server = {
    start: () => control('-o', `-p ${port} -k ${folder} -h 127.0.0.1 -c fsync=${fsync}`, 'start'),
    /** As a crash would: the next start recovers from the write-ahead log. */
    crash: () => control('-m', 'immediate', 'stop'),
    restart: () => server.crash().then(server.start),
    /** Gives the URL of a new, empty database. */
    async database(options = '') {
      const name = `test${++databases}`
      await sql(urlOf('postgres'), `CREATE DATABASE ${name} ${options}`)
      return urlOf(name)
    },
    remove: () => server.crash().finally(() => fs.rmSync(folder, { recursive: true, force: true })),
  }
  await server.start()
  return server
}
