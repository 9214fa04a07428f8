import fs from 'node:fs'
import { expect, test } from 'vitest'
import { range } from '../../../test/world.ts'
import { applyDelivery, isApplied } from './apply.ts'
import { project } from './folder.cases.ts'
import { writeReceipt } from './receipts.ts'
import { addWorktree, commitWorktree, newWorktreeName, startingPoint } from './worktree.ts'

const LINES = range(20, (n) => `line ${n}\n`).join('')

/** Runs a command in a new worktree, and gives its changes. */
async function work(p, git, command) {
  const [name, from] = [newWorktreeName(), await startingPoint(git)]
  await addWorktree(git, name, from)
  p.sh(command, git.workspace.treePath(name))
  return { task: 'r.1', key: name, from, to: await commitWorktree(git, name, from, 'Work') }
}

async function given(files, command, options) {
  const p = project(files)
  const git = await p.open(options)
  return { p, git, delivery: await work(p, git, command) }
}

const edit = (file, from, to) =>
  `sed 's/^${from}/${to}/' ${file} > ${file}.new; cat ${file}.new > ${file}; rm ${file}.new`

test('binary files, renames, modes and links merge with what was changed meanwhile, and nothing is staged', async () => {
  const files = { moved: LINES, both: `${LINES}more\n`.toUpperCase(), tool: '', gone: 'x', 'd/e': 'y', f: 'z' }
  const theirs =
    "mv moved there; printf '\\000\\377' > blob; chmod +x tool; ln -s tool link; rm -r gone d f; touch d; mkdir f; touch f/g"
  const { p, git, delivery } = await given(files, `${theirs}; ${edit('both', 'LINE 0', 'theirs')}`)
  p.sh(`${edit('moved', 'line 5', 'ours')}; ${edit('both', 'LINE 19', 'ours')}; mv both renamed; chmod 600 renamed`)
  await applyDelivery(git, delivery)
  expect(await git.names()).toEqual(['blob', 'd', 'f/g', 'link', 'renamed', 'there', 'tool'])
  expect(p.read('there')).toBe(LINES.replace('line 5', 'ours'))
  expect(p.read('renamed')).toMatch(/^theirs\n[\s\S]*\nours\nMORE\n$/)
  expect([fs.readFileSync(p.at('blob'), 'hex'), fs.readlinkSync(p.at('link'))]).toEqual(['00ff', 'tool'])
  expect([fs.statSync(p.at('tool')).mode & 0o100, fs.statSync(p.at('renamed')).mode & 0o777]).toEqual([0o100, 0o600])
  expect(p.git('diff', '--cached')).toBe('')
})

test.each([
  ['the same line', 'echo theirs > a', 'echo ours > a', 'a'],
  ['a file that was deleted', 'echo theirs > a', 'rm a', 'a'],
  ['a binary file', "printf '\\000a' > a", "printf '\\000b' > a", 'a'],
  ['a new file', 'echo theirs > n', 'echo ours > n', 'n'],
  ['an ignored file', 'echo theirs > .env; git add -f .env', 'echo secret > .env', '.env'],
  ['a folder with an ignored file', 'rm -r d; touch d', 'echo secret > d/.env', 'd'],
  ['a link where a folder is to be', 'mkdir n; touch n/x', 'mkdir ../out; ln -s ../out n', 'n'],
])('a conflict over %s changes nothing and names it', async (_, theirs, ours, file) => {
  const { p, git, delivery } = await given(
    { a: 'old\n', 'd/e': '', '.gitignore': '.env\n' },
    `${theirs}; touch harmless`,
  )
  p.sh(ours)
  const everything = () => p.sh('find -L . -path ./.git -prune -o -type f -exec cksum {} + | sort')
  const before = everything()
  await expect(applyDelivery(git, delivery)).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining(`conflict in ${file}`),
  })
  expect([everything(), await isApplied(git.shadow, delivery)]).toEqual([before, false])
})

test('a write that fails halfway is undone', async () => {
  const { p, git, delivery } = await given({ a: 'old', b: 'old' }, 'echo new > a; rm b; mkdir c; touch c/d')
  const inner = p.sh(`printf '100644 blob %s\\t${'x'.repeat(300)}\\n' $(git rev-parse HEAD:a) | git mktree`).trim()
  const tree = p.sh(`(git ls-tree ${delivery.to}; printf '040000 tree ${inner}\\tz\\n') | git mktree`).trim()
  const to = p.git('commit-tree', tree, '-m', 'A name that no disk takes').trim()
  await expect(applyDelivery(git, { ...delivery, to })).rejects.toThrow(/as they were|too long/)
  expect([p.read('a'), p.read('b'), fs.readdirSync(p.repo)]).toEqual(['old', 'old', ['.git', 'a', 'b']])
})

test('changes are applied once, even if they were since undone', async () => {
  const { p, git, delivery } = await given({ a: 'old\n' }, 'echo new > a')
  expect(await applyDelivery(git, delivery)).toEqual([{ path: 'a', status: 'modified' }])
  p.git('checkout', '-q', 'a')
  expect([await applyDelivery(await p.open(), delivery), p.read('a')]).toEqual([[], 'old\n'])
})

test.each([
  ['before any file was written', 'git checkout -q a b', ['a', 'b']],
  ['between two files', 'git checkout -q b', ['b']],
  ['after the last file', 'true', []],
])('an apply that died %s is finished by the next', async (_, rewind, written) => {
  const { p, git, delivery } = await given({ a: 'old\n', b: 'old\n' }, 'echo new | tee -a a >> b')
  const before = await git.snapshot()
  await applyDelivery(git, delivery)
  const begun = { to: delivery.to, before, after: await git.snapshot() }
  writeReceipt(git.shadow, delivery, { applied: delivery.from, begun })
  p.sh(rewind)
  expect((await applyDelivery(await p.open(), delivery)).map((change) => change.path)).toEqual(written)
  expect([p.read('a'), p.read('b'), await isApplied(git.shadow, delivery)]).toEqual(['old\nnew\n', 'old\nnew\n', true])
})

test('processes that apply to one workspace take turns', async () => {
  const p = project({ a: LINES })
  const git = await p.open()
  const lines = [2, 6, 10, 14]
  const deliveries = await Promise.all(lines.map((n) => work(p, git, edit('a', `line ${n}`, 'edited'))))
  await Promise.all(deliveries.map(async (delivery) => applyDelivery(await p.open(), delivery)))
  expect(p.read('a')).toBe(LINES.replace(/^line (2|6|10|14)$/gm, 'edited'))
})

test('a caller gets no change that it could not have made itself', async () => {
  const { p, git, delivery } = await given({ a: 'old\n' }, 'echo new > a; mkdir .baton; touch .baton/config.json')
  const denied = { code: 'denied' }
  await expect(applyDelivery(git, delivery, git.workspace.at({ sandbox: 'read-only' }))).rejects.toMatchObject(denied)
  p.sh('mkdir .baton')
  await expect(applyDelivery(git, delivery, git.workspace.at({}))).rejects.toMatchObject(denied)
  expect([p.read('a'), p.read('.baton/config.json')]).toEqual(['old\n', undefined])
})

test('line endings survive under autocrlf, and a subfolder gets only its own files', async () => {
  const p = project({ 'app/a': LINES.replaceAll('\n', '\r\n'), other: '' }, { commit: false })
  p.sh('git config core.autocrlf true; git add -A 2>&1')
  const git = await p.open({ cwd: 'app' })
  await applyDelivery(git, await work(p, git, `test ! -e other; ${edit('a', 'line 3', 'new')}`))
  expect(p.read('app/a')).toBe(LINES.replace('line 3', 'new').replaceAll('\n', '\r\n'))
})

test('a file that the task only stopped tracking is not deleted', async () => {
  const { p, git, delivery } = await given({ '.env': 'secret' }, 'git rm -q --cached .env; echo .env > .gitignore')
  expect(await applyDelivery(git, delivery)).toEqual([{ path: '.gitignore', status: 'added' }])
  expect(p.read('.env')).toBe('secret')
})

test('nothing planted in a worktree makes saving or applying it run a program', async () => {
  const plant = `rm .git; git init -q; echo '* filter=x merge=x' > .gitattributes; echo new > a
    for key in core.fsmonitor filter.x.clean filter.x.smudge merge.x.driver; do git config $key "touch $HOME/ran"; done`
  const { p, git, delivery } = await given({ a: 'old\n' }, plant)
  await applyDelivery(git, delivery)
  expect([p.read('a'), p.read(`${p.env.HOME}/ran`)]).toEqual(['new\n', undefined])
})
