// The demo's repository: a small shop, with a bug in each module and a test that finds it.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import path from 'node:path'

export interface Bug {
  name: string
  code: string
  example: string
  expected: string
  wrong: string
  right: string
  cause: string
}

export const BUGS: Bug[] = [
  {
    name: 'total',
    code: '(items) => items.reduce((sum, item) => sum + item.price, 0)',
    example: '[{ price: 3, count: 2 }]',
    expected: '6',
    wrong: 'item.price',
    right: 'item.price * item.count',
    cause: 'ignored the quantity',
  },
  {
    name: 'discount',
    code: '(price, percent) => price - percent',
    example: '200, 10',
    expected: '180',
    wrong: 'price - percent',
    right: 'price - (price * percent) / 100',
    cause: 'took the percentage for an amount',
  },
  {
    name: 'cheapest',
    code: '(prices) => prices.toSorted()[0]',
    example: '[10, 9]',
    expected: '9',
    wrong: 'toSorted()',
    right: 'toSorted((a, b) => a - b)',
    cause: 'sorted numbers as text',
  },
  {
    name: 'pages',
    code: '(count, size) => Math.floor(count / size)',
    example: '21, 10',
    expected: '3',
    wrong: 'floor',
    right: 'ceil',
    cause: 'dropped the last page',
  },
  {
    name: 'slug',
    code: "(title) => title.toLowerCase().replace(' ', '-')",
    example: "'Big Red Mug'",
    expected: "'big-red-mug'",
    wrong: 'replace(',
    right: 'replaceAll(',
    cause: 'replaced only the first space',
  },
  {
    name: 'stock',
    code: '(count) => count || 100',
    example: '0',
    expected: '0',
    wrong: '||',
    right: '??',
    cause: 'took none for unknown',
  },
]

/** What the goal is to write. */
export const LEAP_YEAR = { name: 'leap', code: '(year) => false', example: '2024', expected: 'true' }

const WORKFLOW = `export const meta = { name: 'fix-tests', description: 'One agent for each failing test' }
const schema = { type: 'object', properties: { cause: { type: 'string' } }, required: ['cause'] }
phase('Fix')
const names = ${JSON.stringify(BUGS.map(({ name }) => name))}
return pipeline(names, (name) => agent(\`Make test/\${name}.js pass.\`, { label: name, schema }))
`

export function addModule(repo: string, { name, code, example, expected }: typeof LEAP_YEAR): void {
  const test = [
    "import assert from 'node:assert/strict'",
    `import { ${name} } from '../src/${name}.js'`,
    `assert.equal(${name}(${example}), ${expected})`,
  ]
  writeFileSync(path.join(repo, 'src', `${name}.js`), `export const ${name} = ${code}\n`)
  writeFileSync(path.join(repo, 'test', `${name}.js`), `${test.join('\n')}\n`)
}

export function createProject(repo: string, env: NodeJS.ProcessEnv): void {
  for (const folder of ['src', 'test']) mkdirSync(path.join(repo, folder), { recursive: true })
  writeFileSync(path.join(repo, 'package.json'), '{ "type": "module" }\n')
  writeFileSync(path.join(repo, 'fix-tests.js'), WORKFLOW)
  for (const bug of BUGS) addModule(repo, bug)
  const identity = ['-c', 'user.name=Demo', '-c', 'user.email=demo@example.com']
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Open the shop']])
    execFileSync('git', args, { cwd: repo, env, stdio: 'ignore' })
}

export const passes = (repo: string, env: NodeJS.ProcessEnv, name: string): boolean =>
  spawnSync(process.execPath, [`test/${name}.js`], { cwd: repo, env }).status === 0
