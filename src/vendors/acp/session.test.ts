import { expect, test } from 'vitest'
import { standInWorld } from '../../../test/vendors.ts'
import { sandboxTest } from '../../../test/workspace.ts'
import { wordsOf } from './command.ts'

test('the dollars that an ACP agent reports stop the run at the budget that it announced', async () => {
  const w = await standInWorld()
  const update = { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { currency: 'USD', amount: 51 } }
  const news = { jsonrpc: '2.0', method: 'session/update', params: { sessionId: 's', update } }
  w.write(`${w.root}/cost`, `${JSON.stringify(news)}\n`)
  const handle = await w.baton.run(`{print ${w.root}/cost}`, { agent: 'acp:agent', schema: { type: 'string' } })
  expect(handle.banner).toMatch(/a budget of \$50 for costs that are known\. Its own price is unknown.*--budget-tokens/)
  expect(await handle.result).toMatchObject({ reason: { code: 'budget' }, usage: { costUsd: 51 } })
})

test('an ACP agent that takes no server on HTTP reaches the tools on standard input', async () => {
  const w = await standInWorld()
  expect((await w.run('{submit this}', { agent: 'acp:agent', schema: { type: 'string' } })).result).toBe('this')
})

test('an ACP agent is given its instructions until it has once replied, and then no more', async () => {
  const w = await standInWorld()
  await w.run('{fail -32603 Rate limit reached}', { agent: 'acp:agent', id: 'refused' })
  await w.resume('refused')
  await w.run('Go.', { agent: 'acp:agent', id: 'answered' })
  await w.baton.send('answered', 'Again.')
  await w.resume('answered')
  expect(w.starts().map(({ prompt }) => prompt.includes('You are run by Baton'))).toEqual([true, true, true, false])
})

test('what an ACP agent replays of a session is no part of its next answer', async () => {
  const w = await standInWorld()
  await w.run('Go.', { agent: 'acp:agent', id: 'r' })
  await w.baton.send('r', 'Again.')
  expect((await w.resume('r')).result).toBe('Done.')
})

test.each([
  ['-32000 Authentication required', 'paused', /Log in/],
  ['-32603 Rate limit reached', 'paused', /Wait until/],
  ['-32603 The image is not valid', 'failed', /image is not valid/],
])('the ACP error %s leaves the run %s', async (error, status, message) => {
  const w = await standInWorld()
  const run = await w.run(`{fail ${error}}`, { agent: 'acp:agent' })
  expect(run).toMatchObject({ status, reason: { message: expect.stringMatching(message) } })
})

sandboxTest('an ACP agent is allowed what the mode allows, and the run says how it is confined', async () => {
  const w = await standInWorld()
  w.config({ acpFolders: [`${w.root}/starts`] })
  w.write(`${w.root}/starts`, '')
  const ask = async (kind, id) =>
    (await w.run(`{ask ${kind}}`, { agent: 'acp:agent', sandbox: 'read-only', id })).result
  expect([await ask('edit'), await ask('execute', 'r')]).toEqual(['reject_once', 'allow_once'])
  expect((await w.events('r')).find(({ type }) => type === 'said').text).toContain('files only')
})

sandboxTest("a confined ACP agent is not given the store's address", async () => {
  const w = await standInWorld()
  w.config({ acpFolders: [`${w.root}/starts`] })
  w.write(`${w.root}/starts`, '')
  // The store is open by now, so this address is never used.
  await w.baton.list()
  w.env.BATON_DATABASE_URL = 'postgres://me:password@db.invalid/baton'
  expect((await w.run('{variable BATON_DATABASE_URL}', { agent: 'acp:agent' })).result).toBe('It is undefined.')
})

test('an ACP agent that speaks another version of the protocol pauses the run', async () => {
  const w = await standInWorld()
  w.env.STAND_IN = '2'
  expect((await w.run('Go.', { agent: 'acp:agent' })).reason.message).toContain('speaks version 2')
})

test.skipIf(process.platform !== 'linux')('an ACP agent is refused where there is no sandbox', async () => {
  const w = await standInWorld()
  w.env.PATH = w.bin
  await expect(w.run('Go.', { agent: 'acp:agent', sandbox: 'workspace-write' })).rejects.toThrow('needs a sandbox')
})

test('the command of an ACP agent is split as a shell would', () => {
  expect(wordsOf(` env  A='b c'"\\"d\\n" my\\ agent '' $HOME `)).toEqual(['env', 'A=b c"d\\n', 'my agent', '', '$HOME'])
  expect(() => wordsOf('agent "open')).toThrow('not closed')
  expect(() => wordsOf(' ')).toThrow('Give a command')
})

test('a command that does not speak the protocol pauses the run', async () => {
  const w = await standInWorld({ vendorStartMs: 100 })
  const { status, reason } = await w.run('Go.', { agent: 'acp:sleep 60' })
  expect([status, reason.message]).toEqual(['paused', expect.stringContaining('opened no session')])
})

test("an ACP agent's answer is its last message alone", async () => {
  const w = await standInWorld()
  expect((await w.run('{draft Half of a}', { agent: 'acp:agent' })).result).toBe('Done.')
})
