import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { mismatch } from '../agent/schema.ts'
import { readArgs } from './args.ts'
import { sampleOf } from './sample.ts'
import { obey, stage } from './setup.cases.ts'

describe('saved workflows', () => {
  const FILES = {
    '.baton/workflows/both.js': "return 'baton'",
    '.claude/workflows/both.js': "return 'claude'",
    '.claude/workflows/Étude.workflow.js':
      "export const meta = { name: 'study', description: 'Studies.' }\nreturn 'study'",
    '.claude/workflows/review.js': 'const = 1',
    '.claude/workflows/types.d.ts': 'declare const a: 1',
    '.claude/workflows/README.md': '# Ours',
    'sub/file': '',
  }

  test('are found nearest first, by the name in meta or of the file, in any case', async () => {
    const w = await stage(obey, FILES)
    w.write(path.join(w.home, 'workflows/mine.ts'), "return 'home' as string")
    for (const [name, result] of Object.entries({
      both: 'baton',
      STUDY: 'study',
      étude: 'study',
      'Étude.workflow.js': 'study',
      mine: 'home',
    }))
      expect((await (await w.baton.workflow(name, { cwd: 'sub' })).result).result, name).toBe(result)
  })

  test('one that cannot be loaded is listed with the cause, and hides the one that it was to replace', async () => {
    const w = await stage(obey, FILES)
    const { json } = await w.cli('workflows', '--json')
    expect(json.map(({ name }) => name)).toEqual(['both', 'review', 'study', 'deep-research', 'ralph'])
    expect((await w.cli('workflows')).out).toMatch(
      /review \(.*\)\n {2}Cannot be loaded: .*line 1, column 7.*Studies\./s,
    )
    await expect(w.baton.workflow('review')).rejects.toThrow(/cannot be loaded.*line 1/)
  })

  test('an unknown name, a missing file and an unusable model are refused before a run exists', async () => {
    const w = await stage(obey, FILES)
    await expect(w.baton.workflow('bot')).rejects.toThrow(/Unknown workflow "bot".*both, review, study/)
    w.write('loose.js', 'return 1')
    await expect(w.baton.workflow('loose')).rejects.toThrow(/For the file, write loose\.js/)
    await expect(w.baton.workflow('sub/none.js')).rejects.toThrow(/Unknown file or workflow/)
    await expect(w.baton.workflow('both', { model: 'nobody/x' })).rejects.toThrow(/Unknown provider/)
    expect(await w.baton.list()).toEqual([])
  })
})

test('args are JSON if they are an object or an array, else text, and absent if not given', async () => {
  expect(['{"a":1}', ' [1]', '42', 'null', '[urgent] 修复', '{braces} first'].map(readArgs)).toEqual([
    ...[{ a: 1 }, [1]],
    ...['42', 'null', '[urgent] 修复', '{braces} first'],
  ])
  for (const slip of ['{"a": 1,}', '{a: 1}', "['a']"]) expect(() => readArgs(slip)).toThrow(/look like JSON/)
  const w = await stage()
  const run = (...flags) => w.spawn(['workflow', '-', ...flags], { input: 'return typeof args' }).done
  expect([(await run()).out, (await run('--args', '{}')).out]).toEqual(['undefined\n', 'object\n'])
})

describe('a dry run', () => {
  const SCRIPT = `export const meta = { name: 'plan', phases: ['Find', 'Fix', 'Unused'] }
    phase('Find')
    const { files } = await agent('find', { colour: 1, model: 'haiku', schema: { properties: { files: { type: 'array', minItems: 2 } } } })
    await pipeline(files, (file) => agent('fix ' + file, { phase: 'Fix', isolation: 'worktree' }))
    await sh('touch made'); await goal('Finish.'); await scratch.write('a', await ask('Why?'))
    return scratch.read('a')`

  test('needs no model, runs no command, stores nothing, and counts the agents of each phase', async () => {
    const w = await stage(obey, { 'flow.js': SCRIPT })
    const dry = (...flags) =>
      w.spawn(['workflow', 'flow.js', '--dry-run', ...flags], { env: { BATON_MODEL: '', BATON_API_KEY: '' } }).done
    expect((await dry('--json')).json).toMatchObject({
      ...{ status: 'completed', result: 'sample', agents: { total: 3 }, warnings: [expect.stringContaining('colour')] },
      ...{ commands: ['touch made'], goals: ['Finish.'], questions: ['Why?'] },
    })
    expect(await dry()).toMatchObject({
      code: 0,
      out: expect.stringMatching(/3 agents.*Find: 1 agent\n {2}Fix: 2 agents\n {2}Unused: 0/s),
    })
    expect([w.read('made'), w.read(path.join(w.home, 'baton.db')), w.asked()]).toEqual([undefined, undefined, []])
  })

  test('finds what a real run would fail on, and always ends', async () => {
    const w = await stage()
    w.config({ limits: { dryRunCalls: 50 } })
    for (const [script, message] of Object.entries({
      "\nawait agent('a', { agentType: 'critic' })": /line 2: Unknown agent type/,
      "await agent('a', { model: 'openai/gpt-5' })": /Unknown model/,
      "(await agent('a')).files.length": /TypeError/,
      "for (;;) await agent('a')": /--max-agents/,
      "for (;;) await sh('a')": /limits.dryRunCalls/,
      'await new Promise(() => {})': /never settle/,
    }))
      expect(await w.baton.workflow({ script }, { dryRun: true, maxAgents: 5 })).toMatchObject({
        status: 'failed',
        reason: { message: expect.stringMatching(message) },
      })
  })

  test.each([
    ['ralph', 'paused', 50],
    ['review', 'completed', 5],
    ['deep-research', 'completed', 6],
  ])('takes %s to its end', async (name, status, total) => {
    const w = await stage()
    expect(await w.baton.workflow(name, { args: 'x', dryRun: true })).toMatchObject({
      status,
      agents: { total },
      warnings: [],
    })
  })

  test.each([
    { type: ['null', 'integer'], exclusiveMinimum: 4 },
    { type: 'number', exclusiveMaximum: 0.5 },
    { type: 'string', minLength: 9 },
    { type: 'string', format: 'uri' },
    { type: 'object', required: ['unlisted'] },
    { items: [{ const: null }, { enum: [false] }] },
    { type: 'array', maxItems: 0 },
    {
      properties: { a: { type: 'boolean' } },
      required: ['a'],
      oneOf: [{ properties: { b: { const: 1 } } }, { type: 'null' }],
    },
    { $defs: { node: { properties: { next: { $ref: '#/$defs/node' } } } }, $ref: '#/$defs/node' },
  ])('makes a value that fits %j', async (schema) => {
    expect(await mismatch(schema, sampleOf(schema))).toBeUndefined()
  })
})
