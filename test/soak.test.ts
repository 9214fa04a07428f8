// Mixed runs of the built CLI, under provider faults and `kill -9`, resumed until they end. The seed fixes the choices,
// but not how far a process has got when its kill comes, so every check here must hold for a kill at any instant.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFailed, test } from 'vitest'
import { CALL_OUTCOME_UNKNOWN } from '../src/agent/prompts.ts'
import { provider, reconcile } from './soak/provider.ts'
import { FILES, RUNS, tokensIn } from './soak/runs.ts'
import { needsSandbox } from './workspace.ts'
import { until, world } from './world.ts'

needsSandbox()

const KILLS = Number(process.env.BATON_SOAK_KILLS ?? 20)
const SEED = process.env.BATON_SOAK_SEED ?? '1'
/** After so many, a run is left to finish. */
const KILLS_PER_RUN = 8
const LONGEST_DELAY_MS = 400

test(`runs lose, double and leave nothing through ${KILLS} kills`, { timeout: 120_000 + KILLS * 10_000 }, async () => {
  const w = await world(undefined, FILES)
  w.env.TMPDIR = path.join(w.root, 'tmp')
  fs.mkdirSync(w.env.TMPDIR)
  w.config({ limits: { firstRetryMs: 5, longestRetryMs: 40, crashesWithoutProgress: KILLS_PER_RUN + 1 } })
  const repository = gitFolderOf(w)
  const counts = { runs: 0, kills: 0, requests: 0, faults: 0, cutReplies: 0, inFlight: 0, commands: 0, cutCommands: 0 }
  onTestFailed(() => {
    console.log(`Seed ${SEED}: it failed in run ${counts.runs}.`)
  })

  while (counts.kills < KILLS || counts.runs < RUNS.length) {
    const run = RUNS[counts.runs % RUNS.length]
    const id = `${run.name}-${++counts.runs}`
    const lives = new Map()
    const { bill, respond } = provider(randomFrom(`${SEED} ${id} faults`), lives)
    w.model.script = respond
    const { summary, sent } = await torment(w, id, run, lives, randomFrom(`${SEED} ${id} kills`))
    const events = await w.events(id)

    expect(w.model.refusals).toEqual([])
    expect(summary.agents).toEqual({ total: run.agents, completed: run.agents, failed: 0 })
    expect(tokensIn(JSON.stringify(summary.result))).toEqual([...run.tokens, ...sent].sort())
    if (run.goal) expect(summary.result.goal ?? summary.result).toEqual(run.goal)
    checkMessages(events)
    const inFlight = reconcile(bill, events, summary.usage)
    await checkProcesses(w)
    const cutCommands = checkFiles(w, run, events)
    await checkLeftovers(w, id, repository)
    w.git('clean', '-qfd')

    counts.kills += [...lives.values()].filter(({ killed }) => killed).length
    counts.requests += bill.length
    counts.faults += bill.filter(({ kind }) => kind !== 'whole').length
    counts.cutReplies += bill.filter(({ kind }) => kind === 'cut').length
    counts.inFlight += inFlight.length
    counts.commands += run.commands.length
    counts.cutCommands += cutCommands
  }
  w.git('fsck', '--no-dangling')
  console.log(`Soak, seed ${SEED}: ${JSON.stringify(counts)}`)
})

function randomFrom(seed) {
  let drawn = 0
  const next = () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32
  return { next, chance: (share) => next() < share, pick: (choices) => choices[Math.floor(next() * choices.length)] }
}

/** Starts the run, and resumes it at once after each kill, while the last process's leftovers are still being cleared. */
async function torment(w, id, run, lives, random) {
  const sent = []
  for (;;) {
    const exists = (await w.baton.list()).some((each) => each.run === id)
    if (exists && run.takesMessages && random.chance(0.3)) {
      sent.push(`<#person-${sent.length}>`)
      await w.baton.send(id, sent.at(-1))
    }
    const key = `key-${id}-${lives.size}`
    const cli = w.spawn([...(exists ? ['resume', id] : [...run.start, '--id', id]), '--json'], {
      env: { BATON_API_KEY: key },
    })
    const life = lives.size < KILLS_PER_RUN ? doom(w, cli, random) : { asked() {}, over() {} }
    lives.set(key, life)
    const { code, err, json } = await cli.done
    life.over()
    life.killed = cli.child.signalCode === 'SIGKILL'
    if (life.killed) continue
    expect(code, `${id}: ${err}`).toBe(0)
    return { summary: json, sent }
  }
}

/**
 * Counting requests spreads the kills over a run, whatever the machine's speed. A kill then waits for a time, or for
 * changes in a folder, which takes it into moments too short for a timer to find, such as the middle of a write.
 */
function doom(w, cli, random) {
  let requestsLeft = random.pick([0, 1, 1, 2, 3, 4, 6])
  let changesLeft = random.pick([1, 2, 3, 5, 8])
  const folder = random.pick([undefined, undefined, w.home, w.repo, path.join(w.repo, '.git'), w.env.TMPDIR])
  const delay = folder ? LONGEST_DELAY_MS : random.next() ** 2 * LONGEST_DELAY_MS
  let timer
  let watcher
  const life = {
    asked() {
      if (requestsLeft-- > 0 || life.doomed) return
      life.doomed = true
      timer = setTimeout(cli.kill, delay)
      watcher = folder && fs.watch(folder, () => --changesLeft || cli.kill())
    },
    over() {
      life.doomed = true
      clearTimeout(timer)
      watcher?.close()
    },
  }
  life.asked()
  return life
}

/** Every message that wakes its task has left the inbox once, and no ending was announced twice. */
function checkMessages(events) {
  const messages = events.filter(({ type }) => type === 'message')
  const taken = events
    .filter(({ type }) => type === 'heard' || type === 'dropped')
    .flatMap(({ task, messages }) => messages.map((n) => `${task}#${n}`))
  const waking = messages.filter(({ delivery }) => delivery !== 'quiet').map(({ task, n }) => `${task}#${n}`)
  expect(taken).toEqual(expect.arrayContaining(waking))
  const notices = messages.flatMap(({ notice }) => (notice ? `${notice.task}#${notice.ending}` : []))
  for (const each of [taken, notices]) expect(each).toEqual([...new Set(each)])
}

/** Whatever Baton starts names the test's folder in its arguments or its environment. */
async function checkProcesses(w) {
  const left = () =>
    execFileSync('ps', ['axeww', '-o', 'pid=,args='], { encoding: 'utf8', maxBuffer: 2 ** 28 })
      .split('\n')
      .filter((line) => line.includes(w.root))
  await until(() => !fs.readdirSync(w.env.TMPDIR).length && !left().length).catch(() => {})
  expect(left(), 'processes').toEqual([])
  expect(fs.readdirSync(w.env.TMPDIR), 'temporary folders').toEqual([])
}

/** A command ran once if Baton says that it did, and at most once if Baton says that it was cut off. Counts the latter. */
function checkFiles(w, { files, commands }, events) {
  const cut = commands.filter((name) => {
    const output = outputOf(events, name)
    const isCut = output === undefined
    if (!isCut) expect(output.trim()).toBe(`made ${name}.ran`)
    expect(isCut ? [undefined, '', 'ran\n'] : ['ran\n'], `${name}.ran`).toContain(w.read(`${name}.ran`))
    return isCut
  })
  for (const name of files) expect(w.read(`${name}.txt`)).toBe(name)

  const ran = commands.map((name) => `${name}.ran`).filter((file) => w.read(file) !== undefined)
  const expected = [...ran, ...files.map((name) => `${name}.txt`)].map((file) => `?? ${file}`)
  expect(w.git('status', '--porcelain', '--ignored').trim().split('\n').sort()).toEqual(expected.sort())
  return cut.length
}

/** What a job, a script's command or an agent's printed, or nothing if the log says that it was cut off. */
function outputOf(events, name) {
  const isIt = (input) => input?.command?.includes(` ${name}.ran`)
  const own = events.find(({ type, spec }) => type === 'created' && isIt(spec))
  if (own) {
    const { reason, value } = events.find(({ type, task }) => type === 'ended' && task === own.task).outcome
    return ['lost', 'interrupted'].includes(reason?.code) ? undefined : (value.stdout ?? value)
  }
  const calls = events.flatMap(({ type, content }) => (type === 'agent.reply' ? content : []))
  const { toolCallId } = calls.find(({ input }) => isIt(input))
  const { text } = events.find(({ type, call }) => type === 'agent.result' && call === toolCallId)
  return text === CALL_OUTCOME_UNKNOWN ? undefined : text
}

const filesIn = (folder) =>
  fs.existsSync(folder)
    ? fs
        .readdirSync(folder, { recursive: true, withFileTypes: true })
        .flatMap((entry) => (entry.isDirectory() ? [] : path.relative(folder, path.join(entry.parentPath, entry.name))))
    : []

/** Every file in `.git` with its content, less the objects, which git prunes by itself. */
function gitFolderOf(w) {
  const files = filesIn(path.join(w.repo, '.git')).filter((file) => !/^objects\/\w\w\/[\da-f]+$/.test(file))
  return Object.fromEntries(files.map((file) => [file, w.read(`.git/${file}`)]))
}

/** A run that has ended leaves only its refs in the repository, and `gc` takes those and all that is in the home. */
async function checkLeftovers(w, id, repository) {
  const added = Object.keys(gitFolderOf(w)).filter((file) => !(file in repository))
  expect(
    added.filter((file) => !file.startsWith(`refs/baton/${id}/`)),
    'in .git',
  ).toEqual([])
  expect(filesIn(path.join(w.home, 'trees')), 'worktrees and copies').toEqual([])
  expect((await w.baton.gc()).kept).toEqual([])
  expect(gitFolderOf(w)).toEqual(repository)
  // Baton's own git folders stay, and so does the empty lock of an owner that was killed before the store named it.
  const lasting = /^(config\.json|baton\.db.*|git\/\w+\/(?!scratch\/).*|owners\/.*)$/
  expect(
    filesIn(w.home).filter((file) => !lasting.test(file)),
    'in the home',
  ).toEqual([])
}
