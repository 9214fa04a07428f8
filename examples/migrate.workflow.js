// baton workflow examples/migrate.workflow.js \
//   --args '{ "find": "require(", "task": "Convert it to an ES module.", "test": "npm test" }'
//
// If some files fail, `baton resume RUN --retry-failed` does those alone, and runs the tests again.
export const meta = {
  name: 'migrate',
  description: 'Changes every file that holds a text, each in a worktree of its own, and passes only if the tests do.',
  phases: [{ title: 'Survey' }, { title: 'Migrate' }, { title: 'Test' }],
}

const REPAIRS = 2

const { find, task, test } = args ?? {}
if (!find || !task || !test) throw new Error('args must have find, task and test.')
const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`
const runTests = () => sh(test, { timeoutMs: 20 * 60_000, idempotent: true })

phase('Survey')
if ((await runTests()).exitCode !== 0) throw new Error(`${test} fails before anything is changed.`)
const found = await sh(`git grep -lzF -e ${quoted(find)}`, { idempotent: true })
if (found.exitCode > 1) throw new Error(found.stderr)
const files = found.stdout.split('\0').filter(Boolean)
log(`Files to change: ${files.length}`)

// No agent sees another's unfinished edits, and its own are merged only if it completes.
phase('Migrate')
const outcomes = await pipeline(files, (file) =>
  agent(`Change ${file}, and no other file. ${task}`, { label: file, isolation: 'worktree', apply: true }),
)

phase('Test')
for (let repairs = 0; ; repairs++) {
  const { exitCode, stdout, stderr } = await runTests()
  if (exitCode === 0) break
  if (repairs === REPAIRS) throw new Error(`${test} still fails after ${REPAIRS} repairs.`)
  const output = `${stdout}\n${stderr}`.slice(-6000)
  await agent(`Many files were given this change: ${task}\nNow \`${test}\` fails. Mend the cause.\n\n${output}`, { label: 'repair' })
}

const failed = files.filter((_, index) => outcomes[index] === null)
return { migrated: files.length - failed.length, failed }
