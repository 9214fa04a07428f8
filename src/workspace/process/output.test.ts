import { expect, test } from 'vitest'
import { site } from '../../../test/workspace.ts'
import { range, until } from '../../../test/world.ts'

const limited = () => site({ sandbox: 'full-access', limits: { resultChars: 1000, commandOutputBytes: 100_000 } })
const numbers = (count) => range(count, (index) => `${index + 1}\n`).join('')
const fileIn = (output) => /are in (.*) …/.exec(output)[1]

test.each([400, 5000])('%i lines come back as their two ends, and a file has them all', async (count) => {
  const s = limited()
  const output = await s.sh(`seq ${count}`)
  expect(output).toMatch(new RegExp(`^1\n2\n.*\n${count}\n$`, 's'))
  expect(output.length).toBeLessThanOrEqual(1000)
  expect(s.read(s.place.resolve(fileIn(output), 'read'))).toBe(numbers(count))
})

test('output is measured in characters, and none is cut in two', async () => {
  expect(await limited().sh("for i in $(seq 1000); do printf '語'; done")).toBe('語'.repeat(1000))
})

test('past the cap the file keeps the start and the end, and the command runs on', async () => {
  const s = limited()
  const { output, exitCode } = await s.place.exec('seq 1000000')
  const saved = s.read(fileIn(output))
  expect([exitCode, output.endsWith('\n1000000\n')]).toEqual([0, true])
  expect(saved).toMatch(/^1\n2\n.*Too much output.*\n1000000\n$/s)
  expect(Buffer.byteLength(saved)).toBeLessThanOrEqual(100_000)
})

test("a job's file fills while it runs", async () => {
  const s = limited()
  const outputFile = s.workspace.outputPath('job')
  const running = s.place.exec('echo first; until [ -e go ]; do sleep 0.02; done; echo last >&2', { outputFile })
  await until(() => s.read(outputFile) === 'first\n')
  s.write('go')
  expect([(await running).output, s.read(outputFile)]).toEqual(['first\nlast\n', 'first\nlast\n'])
})

test('split streams are whole up to the cap', async () => {
  const { output, stderr } = await limited().place.exec('seq 15000; seq 100000 >&2', { splitOutput: true })
  expect(output).toBe(numbers(15_000))
  expect(stderr).toMatch(/^1\n.*left out.*\n100000\n$/s)
  expect(stderr.length).toBeLessThan(101_000)
})

test('a disk that takes no output does not fail the command', async () => {
  const s = limited()
  s.write(`${s.home}/output`, 'a file, where the folder should be')
  expect(await s.place.exec('seq 5000')).toMatchObject({ exitCode: 0, output: expect.stringContaining('not be saved') })
})
