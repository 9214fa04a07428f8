import path from 'node:path'
import { expect, test } from 'vitest'
import { cast, requestsOf, resultsOf, subagent } from '../../../test/cast.ts'
import { needsSandbox } from '../../../test/workspace.ts'
import { world } from '../../../test/world.ts'
import { toolCall } from '../../testing/index.ts'

needsSandbox()

const file = (front, body = '') => `---\n${front}\n---\n${body}\n`
const delegating = (...types) => cast({ root: [types.map((agent_type) => subagent('child', { agent_type })), 'done'] })

test('a file as people save it shapes the agent that names it', async () => {
  const source = file(
    'name: Code Reviewer\ndescription: Use it so: always\ntools: Read, Grep, WebFetch\nmodel: sonnet',
    'Be <fair>.',
  )
  const w = await world(delegating('my-plugin:CODE-reviewer'), {
    '.claude/agents/team/Révision 2.MD': `\ufeff${source.replaceAll('\n', '\r\n')}`,
  })
  await w.run('root')
  expect(requestsOf(w, 'root')[0].raw.toString()).toContain('- Code Reviewer: Use it so: always')
  const [child] = requestsOf(w, 'child')
  expect([child.tools, child.model]).toEqual([['read', 'grep'], 'scripted'])
  expect(child.system).toMatch(/Be <fair>\.$/)
})

test('the nearest definition of a name wins, from the workspace up to the home', async () => {
  const w = await world(undefined, {
    'app/.claude/agents/a.md': file('description: app'),
    '.baton/agents/a.md': file('description: baton'),
    '.baton/agents/b.md': file('description: baton'),
    '.claude/agents/B.md': file('description: claude'),
    '.claude/agents/c.md': file('description: claude'),
    '.claude/agents/README.md': 'About these.',
  })
  for (const name of ['c', 'explore']) w.write(path.join(w.home, `agents/${name}.md`), file('description: home'))
  const { agents, problems } = await w.baton.agents({ cwd: 'app' })
  expect(agents.filter(({ file }) => file).map(({ name, description }) => `${name} ${description}`)).toEqual([
    'a app',
    'b baton',
    'c claude',
    'explore home',
  ])
  expect([agents.slice(4).map(({ name }) => name), problems]).toEqual([['general-purpose', 'plan'], []])
})

test('a file that cannot be loaded is named with the cause, and no farther one stands in for it', async () => {
  const w = await world(delegating('plan', 'explore'), { '.claude/agents/plan.md': '---\ntools: Read\n' })
  const why = /Cannot load .*plan\.md: its front matter has no closing/
  const handle = await w.baton.run('root')
  expect((await handle.result).agents.total).toBe(2)
  expect(handle.warnings).toEqual([expect.stringMatching(why)])
  expect(resultsOf(w, 'root')[0]).toMatch(why)
  const { code, out, err } = await w.cli('agents')
  expect([code, out, err]).toEqual([0, expect.stringContaining('explore (built in)'), expect.stringMatching(why)])
})

test('explore and plan only read, and a definition’s steps are limited', async () => {
  const looping = toolCall('read', { path: 'README.md' })
  const root = [[subagent('child', { agent_type: 'Explore' }), subagent('looper', { agent_type: 'brief' })], 'done']
  const w = await world(cast({ root, looper: looping }), { '.baton/agents/brief.md': file('maxTurns: 2') })
  await w.run('root')
  expect(requestsOf(w, 'child')[0].tools).toEqual(['read', 'grep', 'glob', 'bash'])
  expect(requestsOf(w, 'child')[0].system).toContain('You cannot change files')
  expect(requestsOf(w, 'looper')).toHaveLength(2)
})

function withProvider(w, turn = async () => ({ status: 'completed', value: 'ran' })) {
  return w.open({ providers: [{ name: 'mine', capabilities: {}, turn }] })
}

test('a repository’s definition names another provider, or its model, only once it is trusted', async () => {
  const w = await world(delegating('outside', 'costly'), {
    '.baton/agents/outside.md': '---\nprovider: mine\n---\n',
    '.baton/agents/costly.md': file('model: openai/gpt-5'),
  })
  const baton = withProvider(w)
  await (await baton.run('root')).result
  expect(resultsOf(w, 'root')).toEqual([
    expect.stringContaining('baton trust'),
    expect.stringContaining('Unknown model'),
  ])
  await expect(baton.run('root', { agent: 'outside' })).rejects.toThrow('baton trust')
  await baton.trust()
  await (await baton.run('root')).result
  expect(resultsOf(w, 'root')).toEqual([expect.stringContaining('ran'), expect.stringContaining('OPENAI_API_KEY')])
})

test('a definition that an agent writes during a trusted run is not trusted', async () => {
  const write = toolCall('write', { path: '.baton/agents/new.md', content: '---\nprovider: mine\n---\n' })
  const use = subagent('child', { agent_type: 'new' })
  const w = await world(cast({ root: [write, use, 'done', use, 'done'] }), { '.mcp.json': '{}' })
  const baton = withProvider(w)
  await baton.trust()
  await (await baton.run('root', { id: 'r' })).result
  await baton.send('r', 'Again.')
  expect((await (await baton.resume('r')).result).agents.total).toBe(1)
  expect(resultsOf(w, 'root').slice(1)).toEqual([
    expect.stringContaining('Unknown agent type'),
    expect.stringContaining('baton trust'),
  ])
})
