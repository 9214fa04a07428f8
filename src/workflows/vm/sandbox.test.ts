import { expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../kernel/limits.ts'
import { errorOf } from '../failure.ts'
import { openSandbox } from './thread.ts'

const budget = { total: null, spent: 0 }

/** The script's result, or the message that it fails with. Every call is answered with "ok". */
async function run(code, limits = {}) {
  const sandbox = openSandbox({
    script: { name: 'flow', file: 'my (1).js', code },
    budget,
    limits: { ...LIMITS, ...limits },
  })
  try {
    for (let call = 0, deliveries = []; ; ) {
      const acts = await sandbox.step(deliveries)
      const last = acts.at(-1)
      if (last?.type === 'return') return last.value
      if (last?.type === 'fail') return errorOf(last).message
      deliveries = acts.filter(({ type }) => type === 'call').map(() => ({ call: call++, value: 'ok', budget }))
    }
  } finally {
    sandbox.close()
  }
}

test('a script has no files, network, timers, environment or imports', async () => {
  const names = ['process', 'require', 'fetch', 'setTimeout', 'performance', 'WeakRef', 'WebAssembly', 'std', 'os']
  expect(await run(`return [${names.map((name) => `typeof ${name}`)}]`)).toEqual(names.map(() => 'undefined'))
  expect(await run("return agent.constructor('return typeof process')()")).toBe('undefined')
  expect(await run("await import('node:fs')")).toMatch(/no files, network or environment/)
  expect(await run('\nsetTimeout(() => {})')).toMatch(/^my \(1\)\.js, line 2: ReferenceError.*no timers/)
})

test('the clock and the dice throw, and dates that are given work in UTC', async () => {
  const forbidden = ['Date.now()', 'new Date()', 'Date()', 'Math.random()', 'new (new Date(0).constructor)()']
  const tries = forbidden.map((each) => `() => ${each}`)
  const messages = await run(`return [${tries}].map((f) => { try { return f() } catch (e) { return e.message } })`)
  expect(messages).toEqual(forbidden.map(() => expect.stringContaining('when the script is resumed')))
  expect(await run("const d = new Date('2024-03-01T05:00:00Z'); return [d.getHours(), d instanceof Date, d]")).toEqual([
    5,
    true,
    '2024-03-01T05:00:00.000Z',
  ])
})

test('URL, TextEncoder and structuredClone behave as they do in Node', async () => {
  const code = `
    const url = new URL('../ü?b=1&a=x y#top', 'https://User@Bücher.example:443/a/b')
    const before = [url.href, url.hostname, url.origin, url.searchParams.get('a'), url.searchParams.get('z'), [...url.searchParams]]
    url.searchParams.delete('b'); url.searchParams.append('c', 3); url.hash = ''
    const params = new URLSearchParams({ q: 'a&b' }); params.set('n', 1)
    const original = { map: new Map([[1, [2]]]) }; original.self = original
    const clone = structuredClone(original)
    let invalid; try { new URL('nope') } catch (error) { invalid = error.name }
    return [before, url, \`\${params}\`, params.size, [...params.keys()], URL.canParse('a'), invalid, clone.self === clone, clone.map.get(1),
      [...new TextEncoder().encode('é😀')], new TextDecoder().decode(new Uint8Array([195, 169]))]`
  expect(await run(code)).toEqual(JSON.parse(JSON.stringify(new Function(code)())))
})

test.each([
  ['before an await', '\nwhile (true) {}'],
  ['after an await, inside a catch', "await agent('x')\nfor (;;) try { for (;;) {} } catch {}"],
  ['on promises', 'for (;;) await null'],
  ['in a slow built-in', "const text = 'a'.repeat(2e7)\nfor (;;) text.indexOf('ab')"],
])('a script that spins %s is ended', async (_, code) => {
  expect(await run(code, { scriptSpinMs: 200 })).toMatch(/ran for 0.2 s without waiting.*limits.scriptSpinMs/)
})

test.each([
  ['keeps', 'const all = []\nfor (;;) try { all.push(new Uint8Array(1e6)) } catch {}'],
  ['hands over', "const text = 'x'.repeat(1e5)\nfor (let i = 0; i < 100; i++) agent(text)"],
])('a script that %s too much is ended', async (_, code) => {
  expect(await run(code, { scriptMemoryBytes: 2 ** 23, scriptSpinMs: 30_000 })).toMatch(/more than 8 MB of memory/)
})

test('endless recursion is an ordinary error', async () => {
  expect(await run('const down = () => down() + 1\ndown()')).toMatch(/line 1: RangeError/)
})

test('only JSON leaves a script, and nothing is lost without a word', async () => {
  expect(await run("return [new Set([1]), new Map([['a', 1]]), '\\ud800\\0']")).toEqual([[1], { a: 1 }, '\ud800\0'])
  expect(await run("return { text: agent('x') }")).toMatch(/result must be JSON.*`await` missing/)
  expect(await run('const loop = {}; loop.loop = loop; return loop')).toMatch(/result must be JSON/)
  expect(await run("try { await agent('x', { schema: 1n }) } catch {}")).toMatch(/arguments of agent\(\) must be JSON/)
})

test('a prompt and a text result cross the boundary unchanged', async () => {
  const text = '"\\ \ud800 \0 😀\n'
  const script = { name: 'flow', file: 'flow.js', code: 'return agent(args)' }
  const sandbox = openSandbox({ script, args: text, budget, limits: LIMITS })
  onTestFinished(sandbox.close)
  expect(await sandbox.step([])).toMatchObject([{ request: { op: 'agent', prompt: text } }])
  expect(await sandbox.step([{ call: 0, value: text, budget }])).toEqual([{ type: 'return', value: text }])
})

test('a script may use the globals’ names for its own variables', async () => {
  expect(await run('const log = 1, args = 2; function phase() { return 3 }; return [log, args, phase()]')).toEqual([
    1, 2, 3,
  ])
})

test('parallel and pipeline turn a throw into null, and pass a returned null on', async () => {
  const code = `return [
    await parallel([() => 1, () => { throw new Error('no') }, () => agent('x').then((text) => text + '!').catch(() => 0)]),
    await pipeline(['a', 'b', 'c'], (item) => item === 'a' ? null : item === 'b' ? item.no.no : 1, (...given) => given),
  ]`
  expect(await run(code)).toEqual([
    [1, null, 'ok!'],
    [[null, 'a', 0], null, [1, 'c', 2]],
  ])
})

test.each([
  ["parallel('x')", /array of functions/],
  ['parallel([1])', /array of functions/],
  ['pipeline([1], null)', /a function .* for each stage/],
  ['phase({})', /takes a title/],
  ['pipeline(Array(4097).fill(0))', /at most 4096 items \(limits.itemsPerCall\)/],
])('%s ends the script, whatever catches it', async (call, message) => {
  expect(await run(`await parallel([async () => {\ntry { await ${call} } catch {} }]); return 'got through'`)).toMatch(
    new RegExp(`line 2: .*${message.source}`),
  )
})
