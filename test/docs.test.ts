// The manual's examples are run, or where they need what a test cannot have, at least parsed.
import { execFile, execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { createProgram } from '../src/cli/program.ts'
import { packageFile } from '../src/kernel/package.ts'
import { toolCall } from '../src/testing/index.ts'
import { BIN, world } from './world.ts'

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...fs.readdirSync(packageFile('docs')).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'))

const read = (page) => fs.readFileSync(packageFile(page), 'utf8')
const blocks = (page, language) =>
  [...read(page).matchAll(/^```(\w*)\n(.*?)^```/gms)].filter(([, each]) => each === language).map(([, , code]) => code)
const commands = (page) =>
  blocks(page, 'sh')
    .flatMap((code) => code.replaceAll('\\\n', '').split('\n'))
    .filter((line) => /^(\w+=\S+ )*baton /.test(line))
/** A block whose first line is a comment with a file's name is that file. */
const files = (page) =>
  Object.fromEntries(
    blocks(page, 'js').flatMap((code) =>
      /^\/\/ [\w.]+\n/.test(code) ? [[code.slice(3, code.indexOf('\n')), code]] : [],
    ),
  )

function fill(schema) {
  if (schema.enum) return schema.enum.find((value) => ['pass', 'complete'].includes(value)) ?? schema.enum[0]
  if (schema.properties)
    return Object.fromEntries(Object.entries(schema.properties).map(([name, part]) => [name, fill(part)]))
  return { array: schema.items && [fill(schema.items)], integer: 7, boolean: true }[schema.type] ?? 'something'
}

/** Does whatever it is asked at once. */
function obliging(q) {
  if (q.schema)
    return toolCall('submit_result', {
      ...fill(q.schema),
      ...(q.schema.properties.findings && { findings: [] }),
      ...(q.schema.properties.blocker && { blocker: '', nextSteps: [] }),
    })
  return q.tools.includes('update_goal') && /round/i.test(q.latest) && !q.step
    ? toolCall('update_goal', { action: 'complete', summary: 'Done.' })
    : 'Done.'
}

test.each(['README.md', 'docs/guide.md', 'docs/library.md'])('the examples in %s run', async (page) => {
  const project = {
    'package.json': '{ "scripts": { "test": "true" } }',
    'test/a.js': '',
    'src/a.js': '',
    'src/b.js': '',
  }
  const w = await world(obliging, { ...project, ...files(page) })
  // So that they also run where there is no sandbox.
  if (process.env.CI !== 'true') w.config({ sandbox: 'full-access' })
  w.write('../bin/baton', `#!/bin/sh\nexec node '${BIN}' "$@"\n`)
  fs.chmodSync(path.join(w.root, 'bin/baton'), 0o755)
  fs.mkdirSync(path.join(w.root, 'node_modules'))
  fs.symlinkSync(packageFile(''), path.join(w.root, 'node_modules/baton-agents'))

  const programs = Object.keys(files(page))
    .filter((name) => name.endsWith('.mjs'))
    .map((name) => `node ${name}`)
  const examples = [...commands(page).filter((line) => !line.includes('--agent')), ...programs]
  const env = { ...w.env, PATH: `${w.root}/bin:${w.env.PATH}` }
  for (const example of examples) await promisify(execFile)('sh', ['-c', example], { cwd: w.repo, env })
  expect(new Set((await w.baton.list()).map(({ status }) => status))).toEqual(new Set(['completed']))
})

test('every command in the manual exists, and takes the flags that it is shown with', () => {
  const lines = PAGES.flatMap(commands)
  const wrong = lines.filter((line) => {
    const script = `baton() { printf '%s\\0' "$@"; }; ${line.replace(/ [|>&] .*|\$\(.*?\)/, '')}`
    const words = execFileSync('sh', ['-c', script], { encoding: 'utf8', env: {} }).split('\0').slice(0, -1)
    let command = createProgram()
    while (command?.commands.length) {
      const name = words.shift()
      command = command.commands.find((each) => each.name() === name)
    }
    return !command || command.parseOptions(words).unknown.length > 0
  })
  expect([lines.length > 20, wrong]).toEqual([true, []])
})

test('every command is in the reference', () => {
  const missing = createProgram().commands.filter(
    (command) => !new RegExp(`\`${command.name()}\\b`).test(read('docs/cli.md')),
  )
  expect(missing.map((command) => command.name())).toEqual([])
})

test('every link in the manual leads to a file and a heading that exist', () => {
  const anchors = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, target, anchor]) => {
      const file = target ? path.join(path.dirname(page), target) : page
      return fs.existsSync(packageFile(file)) && (!anchor || anchors(file).includes(anchor)) ? [] : `${page}: ${link}`
    }),
  )
  expect(broken).toEqual([])
})
