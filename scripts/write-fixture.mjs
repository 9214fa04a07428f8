// Writes test/fixtures/VERSION.tar.gz: the home and the repository that this build leaves after the runs of
// test/fixtures/runs.mjs, and `expected.json`, which is what it then says of them. Build first.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { createBaton } from '../dist/index.js'
import { hang, startScriptedModel } from '../dist/testing.js'
import { FILES, KINDS, script } from '../test/fixtures/runs.mjs'

const project = path.resolve(import.meta.dirname, '..')
const { version } = JSON.parse(fs.readFileSync(path.join(project, 'package.json'), 'utf8'))

// The store names its folders, so they are under /tmp whatever TMPDIR says.
const root = fs.realpathSync(fs.mkdtempSync('/tmp/baton-fixture-'))
const [cwd, home, temp] = ['repo', 'home', 'tmp'].map((name) => path.join(root, name))
const held = new Set()
const model = await startScriptedModel(script((id, reply) => (id.endsWith('half') ? held.add(id) && hang() : reply)))
const env = {
  PATH: '/usr/local/bin:/usr/bin:/bin',
  HOME: path.join(root, 'user'),
  TMPDIR: temp,
  BATON_HOME: home,
  BATON_MODEL: 'compat/scripted',
  BATON_BASE_URL: model.url,
  BATON_API_KEY: 'key-of-the-fixture',
}
const baton = createBaton({ env, cwd })
const git = (...args) => execFileSync('git', args, { cwd, env })

async function until(holds) {
  const signal = AbortSignal.timeout(60_000)
  while (!(await holds())) await sleep(20, null, { signal })
}

/** Whether all that can happen without the late reply is in the log, so that every fixture stops at the same point. */
async function isHalfway(id) {
  if (!held.has(id)) return false
  const { tasks } = await baton.status(id)
  const job = tasks.find(({ kind }) => kind === 'job')
  const outputFile = job && (await eventsOf(id)).find(({ facts }) => facts?.outputFile)?.facts.outputFile
  if (job && !(outputFile && fs.existsSync(outputFile) && fs.statSync(outputFile).size)) return false
  return tasks.every(({ label, status }) => !label.startsWith('quick') || status === 'completed')
}

async function eventsOf(id) {
  const events = []
  for await (const event of baton.events(id)) events.push(event)
  return events
}

async function write(id, args) {
  const command = [path.join(project, 'dist/baton.cjs'), ...args, '--id', id]
  const child = spawn(process.execPath, command, { cwd, env, stdio: 'ignore' })
  const exited = once(child, 'exit')
  if (id.endsWith('half')) await until(() => isHalfway(id)).finally(() => child.kill('SIGKILL'))
  assert.deepEqual(await exited, id.endsWith('half') ? [null, 'SIGKILL'] : [0, null], `${id} ended otherwise`)
  await until(() => !fs.readdirSync(temp).length && !fs.existsSync(path.join(cwd, '.git/commondir')))
  const { status, result, agents, usage, tasks } = await baton.status(id)
  const brief = tasks.map(({ id, parent, kind, label, status }) => ({ id, parent, kind, label, status }))
  return { run: id, status, result, agents, usage, tasks: brief, events: (await eventsOf(id)).length }
}

try {
  for (const folder of [cwd, temp, env.HOME]) fs.mkdirSync(folder)
  for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(path.join(cwd, name), text)
  // Git would otherwise put this machine's names in its logs.
  fs.writeFileSync(path.join(env.HOME, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n')
  git('init', '-qb', 'main', '--template=')
  git('add', '-A')
  git('commit', '-qm', 'Start')

  const runs = []
  for (const state of ['done', 'half'])
    for (const [kind, start] of Object.entries(KINDS))
      runs.push(await write(`${kind}-${state}`, start(`${kind}-${state}`)))
  assert.deepEqual(model.refusals, [])
  await baton.close()
  fs.writeFileSync(path.join(root, 'expected.json'), JSON.stringify(runs))

  const anonymous = ['--owner=0', '--group=0', '--numeric-owner']
  const archive = execFileSync('tar', ['-c', ...anonymous, 'expected.json', 'home', 'repo'], {
    cwd: root,
    maxBuffer: 2 ** 28,
  })
  for (const text of [project, process.execPath, `${os.homedir()}/`, `@${os.hostname()}`, env.BATON_API_KEY])
    assert(!archive.includes(text), `The fixture would hold ${text}`)
  const file = path.join(project, 'test/fixtures', `${version}.tar.gz`)
  fs.writeFileSync(file, gzipSync(archive, { level: 9 }))
  console.log(`Wrote ${path.relative('.', file)}: ${runs.length} runs, ${fs.statSync(file).size} bytes.`)
} finally {
  await baton.close()
  await model.close()
  fs.rmSync(root, { recursive: true, force: true })
}
