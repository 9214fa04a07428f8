import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { background, cast } from '../../test/cast.ts'
import { SHELLS, vendorTest, vendorWorld } from '../../test/vendors.ts'
import { BIN, until, world } from '../../test/world.ts'
import { CLAIM, FIX, goalWorld, inOrder, update } from '../goals/roles.cases.ts'
import { packageFile } from '../kernel/package.ts'
import { cutStream, httpError, toolCall } from '../testing/index.ts'
import { editor, session } from './editor.cases.ts'

test('a reply is streamed once, and the next prompt continues the conversation', async () => {
  const w = await world(({ step, transcript }) => (step ? transcript : { text: 'One two three', chunks: 3 }))
  const e = await session(w)
  expect(await w.baton.list()).toEqual([])
  expect((await e.prompt('First.')).stopReason).toBe('end_turn')
  expect([e.text(), e.of('agent_message_chunk').length]).toEqual(['One two three', 3])
  expect(e.text('agent_thought')).toContain('runs on compat/scripted')
  e.updates.length = 0
  await e.prompt('Second.')
  expect(e.text()).toMatch(/^First\.\s+Second\.$/)
  expect(await w.baton.list()).toMatchObject([{ run: e.id, status: 'completed', cwd: w.repo }])
})

test('a call is shown as it starts, and then with its result, its diff or its error', async () => {
  const edit = (old_text) => toolCall('edit', { path: 'a.md', old_text, new_text: 'new' })
  const root = [
    { reasoning: 'Look first.', calls: [toolCall('read', { path: 'a.md' })] },
    edit('old'),
    edit('none'),
    'ok',
  ]
  const w = await world(cast({ root }), { 'a.md': '```\nold\n```\n' })
  const e = await session(w)
  await e.prompt('root')
  const path = `${w.repo}/a.md`
  expect(e.text('agent_thought')).toContain('Look first.')
  expect(e.of('tool_call').map(({ status }) => status)).toEqual(Array(3).fill('in_progress'))
  expect(e.calls()).toMatchObject([
    { title: 'read a.md', kind: 'read', status: 'completed', locations: [{ path }] },
    { kind: 'edit', status: 'completed', content: [{ type: 'diff', path, oldText: 'old', newText: 'new' }] },
    { status: 'failed', content: [{ type: 'content' }] },
  ])
  expect(e.calls()[0].content[0].content.text).toMatch(/^````\n.*old.*\n````$/s)
})

test('a prompt lasts until background work has ended, and its usage covers that work', async () => {
  let release
  const held = new Promise((resolve) => (release = resolve))
  const w = await world(cast({ root: [background('child'), 'Started.', 'Finished.', 'Again.'], child: [() => held] }))
  w.config({ models: { 'compat/scripted': { contextWindow: 50_000, price: { input: 1, output: 2 } } } })
  const e = await session(w)
  const prompting = e.prompt('root')
  await until(() => e.text() === 'Started.')
  release('Found it.')
  const { usage } = await prompting
  expect([e.text(), e.calls()[1].content[0].content.text]).toEqual(['Started.Finished.', '```\nFound it.\n```'])
  const { inputTokens, outputTokens } = w.model.usage
  expect(usage).toMatchObject({ inputTokens, outputTokens })

  const second = await e.prompt('More.')
  expect(second.usage.inputTokens).toBe(w.model.usage.inputTokens - inputTokens)
  const cost = { amount: (await w.baton.summary(e.id)).usage.costUsd, currency: 'USD' }
  expect(e.of('usage_update').at(-1)).toMatchObject({ used: second.usage.totalTokens, size: 50_000, cost })
})

test('a reply that was cut off stays apart from the one that replaces it', async () => {
  const w = await world(() => (w.model.requests.length > 1 ? 'Whole.' : cutStream('Half')))
  w.config({ limits: { firstRetryMs: 1 } })
  const e = await session(w, [], { session: { notices: {} } })
  await e.prompt('Go.')
  expect(e.text()).toBe('Half\n\nWhole.')
  expect(new Set(e.of('agent_message_chunk').map(({ messageId }) => messageId)).size).toBe(2)
  expect(e.of('notice').map(({ title }) => title)).toContainEqual(expect.stringContaining('cut off'))
})

test('a summary of the history is not shown as the agent’s words', async () => {
  const w = await world(({ tools, latest }) => {
    if (!tools.length) return 'The <summary>.'
    return latest.includes('Last.') ? 'Done.' : { text: 'word '.repeat(8000), usage: null }
  })
  const e = await session(w, ['--context-window', '20k'])
  for (const text of ['One.', 'Two.', 'Last.']) await e.prompt(text)
  expect(e.text('agent_thought')).toContain('summarised')
  expect(e.text()).not.toContain('<summary>')
})

test('a failure or a pause is an error that says why, the step limit is a stop reason, and the session goes on', async () => {
  const w = await world(() => httpError(401))
  const e = await session(w, ['--max-steps', '1'])
  await expect(e.prompt('Go.')).rejects.toThrow(/key/i)
  w.model.script = () => httpError(400, { message: 'Not this.' })
  await expect(e.prompt('Go on.')).rejects.toThrow('Not this.')
  w.model.script = () => toolCall('glob', { pattern: '*' })
  expect((await e.prompt('Go on.')).stopReason).toBe('max_turn_requests')
  w.model.script = () => 'Done.'
  expect([(await e.prompt('Go on.')).stopReason, e.text()]).toEqual(['end_turn', 'Done.'])
})

test('mentioned files reach the model as paths and text, and bad requests are refused with their cause', async () => {
  const w = await world()
  const e = await session(w)
  const uri = pathToFileURL(`${w.repo}/README.md`).href
  await e.prompt([
    { type: 'text', text: 'Compare' },
    { type: 'resource_link', name: 'README.md', uri },
    { type: 'resource', resource: { uri: `${uri}#L1:2`, text: 'Unsaved.' } },
  ])
  expect(w.model.requests[0].prompt).toContain(`Compare ${w.repo}/README.md `)
  expect(w.model.requests[0].prompt).toContain(`${w.repo}/README.md#L1:2:\n\`\`\`\nUnsaved.\n\`\`\``)

  await expect(e.prompt([{ type: 'image', data: 'AAAA', mimeType: 'image/png' }])).rejects.toThrow('text files only')
  await expect(e.prompt(' ')).rejects.toThrow('empty')
  await expect(e.open({ cwd: 'here' })).rejects.toThrow('absolute')
  await expect(e.open({ cwd: `${w.root}/gone` })).rejects.toThrow('not a folder')
  e.id = 'other'
  await expect(e.prompt('Go.')).rejects.toMatchObject({ code: -32002 })
  expect(await w.cli('acp', '--max-steps', '0')).toMatchObject({ code: 2, out: '' })
})

test('the client’s MCP servers give the agent tools, and their keys are not stored', async () => {
  const w = await world(({ step }) => (step ? 'ok' : toolCall('mcp__own__look', { variable: 'COLOUR' })))
  const env = [
    { name: 'COLOUR', value: 'teal' },
    { name: 'TOKEN', value: 'hush-hush' },
  ]
  const args = [packageFile('test/mcp-server.mjs'), `${w.root}/starts`]
  const e = await (await editor(w)).open({ mcpServers: [{ name: 'own', command: process.execPath, args, env }] })
  await e.prompt('Go.')
  expect(w.model.requests[1].latest).toBe('COLOUR is teal')
  expect(JSON.stringify(await w.events(e.id))).not.toContain('hush-hush')
  await expect(w.baton.run('Go.', { mcpServers: {}, detach: true })).rejects.toThrow('config.json')
})

test('another Baton drives it: structured output, a follow-up in the same session, and the ledger', async () => {
  const w = await world(({ step, transcript }) => {
    if (step === 0) return toolCall('mcp__baton_run__submit_result', { n: 1 })
    return transcript.includes('Follow up.') ? 'Followed.' : 'Submitted.'
  })
  const agent = `acp:env BATON_MODEL=compat/scripted BATON_BASE_URL=${w.model.url} '${process.execPath}' '${BIN}' acp`
  const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
  expect((await w.run('Go.', { id: 'r', agent, schema, sandbox: 'full-access' })).result).toEqual({ n: 1 })
  await w.baton.send('r', 'Follow up.', { nextTurn: true })
  const outer = await w.resume('r')
  const runs = await w.baton.list()
  expect([outer.result, runs.length]).toEqual(['Followed.', 2])
  expect(outer.usage.inputTokens).toBeGreaterThanOrEqual(runs[0].usage.inputTokens)
})

test('a goal’s checklist is shown as a plan', async () => {
  const other = inOrder(update('create', { objective: 'Make it add.' }))
  const w = await goalWorld({ other, worker: inOrder([FIX, update('progress', { done: [1] })], CLAIM) })
  const e = await session(w, ['--sandbox', 'full-access'])
  await e.prompt('Go on until it adds.')
  expect(e.of('plan').map(({ entries }) => entries.map(({ status }) => status).join())).toContain('completed,pending')
  expect(e.of('plan')[0].entries).toMatchObject([{ content: 'Find it' }, { content: 'Fix it' }])
})

vendorTest('a vendor’s words are sent once, with its calls', async () => {
  const call = SHELLS['claude-code']('echo ran')
  const w = await vendorWorld(({ step }) =>
    step ? { text: 'It ran.', chunks: 2 } : { text: 'Running.', calls: [call] },
  )
  const e = await session(w, ['--agent', 'claude-code'])
  await e.prompt('Go.')
  expect(e.text()).toMatch(/^Running\.\s*It ran\.$/)
  expect(e.calls()).toMatchObject([{ title: 'Bash echo ran', kind: 'execute', status: 'completed' }])
})
