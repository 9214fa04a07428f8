import fc from 'fast-check'
import { expect, test } from 'vitest'
import { LIMITS } from '../../kernel/limits.ts'
import { compile } from './compile.ts'

const load = (source, file = 'flow.js') => compile(source, LIMITS, file)

test('meta is read after comments, needs no description, and may hold any literal', async () => {
  const script = await load(`#!/usr/bin/env baton
// 注释
/* more */ export const meta = {
  name: 'révision', 'whenToUse': \`a\` + ' b', weight: -1,
  phases: [{ title: '扫描', detail: 'x', model: 'haiku' }, 'Fix'],
}
return meta.name`)
  expect(script).toMatchObject({ name: 'révision', description: undefined, whenToUse: 'a b', phases: ['扫描', 'Fix'] })
})

test('without meta, the name is that of the file, or inline', async () => {
  expect((await load('return 1', 'a/my audit.workflow.js')).name).toBe('my audit')
  expect((await compile('return 1', LIMITS)).name).toBe('inline')
})

test('a byte order mark and CRLF change nothing', async () => {
  const source = "export const meta = { name: 'a' }\nreturn `x\ny`\n"
  expect(await load(`\uFEFF${source.replaceAll('\n', '\r\n')}`)).toEqual(await load(source))
})

test('types are removed, and no line moves', async () => {
  const source = `import type { Meta } from 'baton-agents/workflow'
interface Found {
  n: number
}
export const meta = { name: 'typed' } as const satisfies Meta
return (await agent<Found>('x'))!`
  for (const script of [await load(source, 'flow.TS'), await compile(source, LIMITS)]) {
    expect(script.name).toBe('typed')
    expect(script.code.split('\n')[5]).toBe("return (await agent('x'))")
  }
})

test.each([
  ['flow.js', 'const a = 1\nconst = 3', /^flow\.js, line 2, column 7: Syntax error: Unexpected token\.$/],
  ['flow.ts', 'const a: number = 1\nconst = 3', /^flow\.ts, line 2, column 7: Syntax error/],
  ['flow.js', 'return 1 })(); (() => {', /line 1, column 10: Syntax error/],
  ['flow.js', "const n = 'a'\nexport const meta = { name: n }", /line 2, column 29: `meta` must be a literal/],
  ['flow.js', 'export const meta = { name: `${1}` }', /must be a literal/],
  ['flow.js', "export const meta = { ...{ name: 'a' } }", /must be a literal/],
  ['flow.js', 'export const meta = []', /must be an object/],
  ['flow.js', "export const meta = { description: 'a' }", /needs a `name`/],
  ['flow.js', "export const meta = { name: 'a', description: 1 }", /`meta.description` must be text/],
  ['flow.js', "export const meta = { name: 'a', phases: 'one' }", /`meta.phases` must be a list/],
  ['flow.js', "\nimport fs from 'node:fs'", /line 2, column 1: A script cannot import/],
  ['flow.js', 'export default async () => 1', /no default export/],
  ['flow.js', ' \n', /is empty/],
])('%s is refused with the place and the cause: %j', async (file, source, message) => {
  await expect(load(source, file)).rejects.toThrow(message)
})

test('a script past the size limit is refused by the limit’s name', async () => {
  await expect(load(`//${'é'.repeat(2 ** 19)}`)).rejects.toThrow(/1 MiB \(limits.scriptBytes\)/)
})

const loaded = (source) => load(source).catch((error) => error)
const SEEDED = { seed: 9, numRuns: 300 }

test('any text in meta is read as JavaScript would read it', async () => {
  const text = fc.string({ unit: 'binary' })
  const property = fc.asyncProperty(text, text, fc.array(text), fc.jsonValue(), async (a, b, phases, extra) => {
    const [name, first, second, list, more] = [`n${a}n`, a, b, phases, extra].map((each) => JSON.stringify(each))
    const source = `export const meta = { name: ${name}, description: ${first} + ${second}, phases: ${list}, more: ${more} }`
    expect(await load(source)).toMatchObject({ name: `n${a}n`, description: a + b, phases })
  })
  await fc.assert(property, SEEDED)
})

test('any expression in meta gives what JavaScript would, or a refusal with its place', async () => {
  const { expression } = fc.letrec((tie) => {
    const part = tie('expression')
    const key = fc.constantFrom('title', 'toString', 'valueOf', '0', "'a b'", '[x]', 'get a() {}, b')
    return {
      expression: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom("'a'", '`b`', '1', '2', '1n', 'null', 'true', '/a/', 'x', '`${1}`', '() => 1', '[,]', '', '}'),
        fc.tuple(fc.constantFrom('-', '+', '!', '...'), part).map(([sign, a]) => `${sign} ${a}`),
        fc.tuple(part, fc.constantFrom('+', '+', '-', ','), part).map((parts) => `(${parts.join(' ')})`),
        fc.array(part, { maxLength: 2 }).map((items) => `[${items}]`),
        fc.tuple(key, part).map(([name, value]) => `{ ${name}: ${value} }`),
      ),
    }
  })
  const field = fc.constantFrom('name', 'description', 'phases', 'other')
  const property = fc.asyncProperty(field, expression, async (key, value) => {
    const object = `{ name: 'n', ${key}: ${value} }`
    const script = await loaded(`export const meta = ${object}`)
    if (script instanceof Error)
      return void expect([script.code, script.message]).toEqual(['invalid', expect.stringMatching(/line 1, column/)])
    const { name, description } = new Function(`return ${object}`)()
    expect([script.name, script.description]).toEqual([name, description ?? undefined])
  })
  await fc.assert(property, { ...SEEDED, numRuns: 2000 })
})

test('a meta of any depth is read or refused', async () => {
  for (const depth of [500, 1000, 2000, 4000, 50_000])
    for (const value of [
      `${"'a' + ".repeat(depth)}'a'`,
      '['.repeat(depth) + ']'.repeat(depth),
      `${'- '.repeat(depth)}1`,
    ]) {
      const script = await loaded(`export const meta = { name: 'n', other: ${value} }`)
      if (script instanceof Error) expect(script.code).toBe('invalid')
      else expect(script.name).toBe('n')
    }
})
