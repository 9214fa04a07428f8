import { expect, test } from 'vitest'
import { parseDefinition } from './parse.ts'

const parse = (front) => parseDefinition(`---\n${front}\n---\nBe brief.\n\n---\n\nVery.\n`, 'stem')

test('every field is read, and the body is the persona', () => {
  const front = `name: Fixer
description: >
  Fixes
  things.
model: opus
effort: Max
tools: Read, Edit
disallowedTools: Bash
maxTurns: 12
isolation: worktree
sandbox: Read-Only
provider: codex
color: red`
  expect(parse(front)).toEqual({
    ...{
      name: 'Fixer',
      description: 'Fixes things.',
      persona: 'Be brief.\n\n---\n\nVery.',
      model: 'opus',
      effort: 'xhigh',
    },
    ...{ tools: ['read', 'edit'], disallowedTools: ['bash'], maxTurns: 12, isolation: 'worktree' },
    ...{ sandbox: 'read-only', provider: 'codex', notes: [] },
  })
})

const PROSE = [
  'description: Reviews.',
  'description: Use it so: user: "look"\nContext: a change\n<example>\n- x\n</example>',
]

test.each([
  ['tools: Read, Grep', ['read', 'grep']],
  ['tools: Read Grep', ['read', 'grep']],
  ['tools:Read,Grep', ['read', 'grep']],
  ['  tools: Read, Grep', ['read', 'grep']],
  ['tools: "Read", "Grep"', ['read', 'grep']],
  ['tools: [Read, "Grep"] # no more', ['read', 'grep']],
  ['tools:\n  - Read\n  - Grep', ['read', 'grep']],
  ['tools:\n- Read\n- Grep', ['read', 'grep']],
  ['tools:\n\t- Read\n\t- Grep', ['read', 'grep']],
  ['tools:\n  read: true\n  grep: true\n  bash: false', ['read', 'grep']],
  ['tools:\n\tread: true\n\tbash: false', ['read']],
  ['allowedTools: Read, Grep', ['read', 'grep']],
  ['"allowed-tools": Read, Grep', ['read', 'grep']],
  ['Tools: READ, LS, MultiEdit, Task, KillShell', ['read', 'glob', 'edit', 'subagent', 'task_stop']],
  ['tools: mcp__github, mcp__db__query', ['mcp__github__*', 'mcp__db__query']],
  ['tools: Read, Bash(git diff *), Bash(git log:*, Write)', ['read']],
  ['tools: Read, Bash(echo $(date) Write)', ['read']],
  ['tools: Read, Bash (git only)', ['read']],
  ['tools:\n  - Read\n  - Bash(git commit: *)', ['read']],
  ['tools: Read WebFetch', ['read', 'WebFetch']],
  ['tools: [Read, Bash(a, Write, b)]', ['read']],
  ['tools: All but Bash', ['All but Bash']],
  ['tools: Bash(*)', ['bash']],
  ['tools: []', []],
  ['tools:', []],
  ['tools: *', undefined],
  ['tools: "*"', undefined],
  ['tools: All tools', undefined],
  ['model: inherit', undefined],
])('%j grants %j, in valid YAML or not', (line, tools) => {
  for (const prose of PROSE) {
    const definition = parse(`${prose}\n${line}\ncolor: red`)
    expect([definition.cause, definition.tools]).toEqual([undefined, tools])
  }
})

test('what is forbidden in part is forbidden whole, and the file’s owner is told', () => {
  expect(parse('tools:\n  write: false\ndisallowedTools: Bash(rm *)\nhooks:\n  Stop: x')).toMatchObject({
    tools: undefined,
    disallowedTools: ['write', 'bash'],
    notes: ['Bash(rm *) forbids the whole tool.', 'Its hooks are not run.'],
  })
})

test('plan mode is read-only, and no other mode widens anything', () => {
  expect(['plan', 'bypassPermissions'].map((mode) => parse(`permissionMode: ${mode}`).sandbox)).toEqual([
    'read-only',
    undefined,
  ])
})

test('a description is one short line, without its examples', () => {
  const description = (text) => parse(`description: ${text}`).description
  expect(description('Use after changes: always.\\n\\nExamples:\\n<example>user: "hi"</example>')).toBe(
    'Use after changes: always.',
  )
  expect(description('word '.repeat(100))).toHaveLength(240)
})

test.each([
  ['effort: great', '`effort` must be one of none, minimal'],
  ['sandbox: readonly', '`sandbox` must be one of read-only'],
  ['maxTurns: 0', '`maxturns` must be a whole number'],
])('%j makes the file unusable under its own name', (line, cause) => {
  expect(parse(`name: mine\n${line}`)).toEqual({ name: 'mine', cause: expect.stringContaining(cause) })
})

test.each([
  ['# Reviewer\n\n---\ntools: Read\n---\n', 'must begin with front matter'],
  ['---\ntools: Read\n', 'no closing ---'],
  ['---\ntools: Read\ntools: Bash\n---\n', '`tools` is given twice'],
  ['---\ndescription: Reviews.\ntools = Read\n---\n', 'must be lines such as'],
])('%j is refused', (source, cause) => {
  expect(() => parseDefinition(source, 'stem')).toThrow(cause)
})
