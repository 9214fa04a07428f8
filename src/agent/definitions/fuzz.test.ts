import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseDefinition } from './parse.ts'

const SEEDED = { seed: 1, numRuns: 1500 }

const RESTRICTIONS = [
  ['sandbox', 'read-only', (agent) => agent.sandbox === 'read-only'],
  ['permissionMode', 'plan', (agent) => agent.sandbox === 'read-only'],
  ['readonly', 'true', (agent) => agent.sandbox === 'read-only'],
  ['isolation', 'worktree', (agent) => agent.isolation === 'worktree'],
  ['maxTurns', '3', (agent) => agent.maxTurns === 3],
  ['tools', 'Read, Grep', (agent) => agent.tools?.includes('bash') === false],
  ['allowed-tools', '\n  - Read', (agent) => agent.tools?.includes('bash') === false],
  ['disallowedTools', 'Bash', (agent) => agent.disallowedTools?.includes('bash')],
]

const SPELLINGS = [
  (key) => key,
  (key) => key.toUpperCase(),
  (key) => `"${key}"`,
  (key) => `**${key}**`,
  (key) => key.replace(/(?=[A-Z])|-/g, ' '),
  (key, at) => key.slice(0, at) + key.slice(at + 1),
  (key, at) => key.slice(0, at + 1) + key.slice(at),
  (key, at) => key.slice(0, at) + key.charAt(at + 1) + key.charAt(at) + key.slice(at + 2),
]

const neighbour = fc.constantFrom(
  ...['', 'color: red', '# a comment', 'model: haiku', 'just words', 'description: Reviews.', 'description:'],
  ...['description: Use it so: user: "look"', 'description: >\n  Reviews\n  things.', 'description: "Reviews'],
)

/** Nothing if the file is refused. */
function load(source) {
  try {
    const parsed = parseDefinition(source, 'stem')
    return 'cause' in parsed ? undefined : parsed
  } catch (error) {
    expect(error.message).toMatch(/front matter|given twice/)
  }
}

test('a restriction holds or the file is refused, however its line is garbled', () => {
  const garbling = fc.record({
    restriction: fc.constantFrom(...RESTRICTIONS),
    spell: fc.constantFrom(...SPELLINGS),
    at: fc.nat(),
    indent: fc.constantFrom('', ' ', '  ', '\t', '- ', '\u00a0', '\u200b'),
    colon: fc.constantFrom(': ', ':', ' : ', ' = ', '=', ' ', '; ', '：', ':\u00a0', ':: '),
    ...{ above: neighbour, below: neighbour, newline: fc.constantFrom('\n', '\r\n') },
  })
  const holds = ({ restriction: [key, value, isHeld], spell, at, indent, colon, above, below, newline }) => {
    const line = indent + spell(key, at % key.length) + colon + value
    const source = ['---', 'name: a', above, line, below, '---', 'Body.'].join('\n').replaceAll('\n', newline)
    const agent = load(source)
    expect(!agent || isHeld(agent), source).toBe(true)
  }
  fc.assert(fc.property(garbling, holds), SEEDED)
})

test('any front matter gives a definition or a cause', () => {
  const words = ['name', 'description', 'tools', 'disallowedTools', 'effort', '__proto__', 'constructor', 'Bash', '<<']
  const piece = fc.oneof(
    fc.constantFrom(...words.flatMap((word) => [word, `\n${word}: `])),
    fc.constantFrom(...'\n:-[]{}(),"\'|>#!?\t', '\n  ', '&a ', '*a', '!!binary ', '\n---\n', '\n...\n'),
    fc.string({ unit: 'binary', maxLength: 3 }),
  )
  const loads = (pieces) => {
    const agent = load(`---\n${pieces.join('')}\n---\n`)
    if (agent) expect([agent.name, agent.description].map((each) => typeof each)).toEqual(['string', 'string'])
  }
  fc.assert(fc.property(fc.array(piece, { maxLength: 20, size: 'max' }), loads), SEEDED)
})

test.each([
  'description: |\n  Tools are chosen with care.\n  Sandbox escapes are reported.\n  Isolation of faults.',
  'description: |\n  Tools: Read and others\ntools: Read',
  'capabilities:\n  allowed_tools:\n    - Read\n  sandbox: read-only',
  '# sandbox: read-only',
])('%j is no lost restriction', (front) => {
  expect(load(`---\n${front}\n---\n`)).toBeDefined()
})

test('a lost restriction is named, with the remedy', () => {
  expect(parseDefinition('---\nname: a\nsandbox_mode: read-only\n---\n', 'stem')).toEqual({
    name: 'a',
    cause: expect.stringMatching(/`sandbox_mode` .* `sandbox: `/),
  })
})
