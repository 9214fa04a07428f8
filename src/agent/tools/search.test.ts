import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { site } from '../../../test/workspace.ts'
import { range } from '../../../test/world.ts'
import { searchTools } from './search.ts'

const PROJECT = {
  '.gitignore': 'built/\n',
  '.github/ci.yml': 'needle\n',
  'built/out.ts': 'needle\n',
  'src/a b.ts': '\ufeffhay\r\nNeedle\r\n--flag\r\n',
  'src/deep/é.ts': 'needle\n',
  'top.ts': 'hay\n',
}

function tools(files = PROJECT, options = {}) {
  const s = site({ files, ...options })
  return { s, grep: s.tool(searchTools, 'grep'), glob: s.tool(searchTools, 'glob') }
}

test('grep gives file, line and text in order, without what git ignores', async () => {
  const { grep } = tools()
  expect(await grep({ pattern: '(?i)^needle$' })).toBe(
    '.github/ci.yml:1:needle\nsrc/a b.ts:2:Needle\nsrc/deep/é.ts:1:needle',
  )
  expect(await grep({ pattern: 'needle', glob: '*.ts', path: '' })).toBe('src/deep/é.ts:1:needle')
  expect(await grep({ pattern: 'needle', path: 'built' })).toBe('built/out.ts:1:needle')
  expect(await grep({ pattern: '--fl(?=ag)', path: 'src/a b.ts' })).toBe('src/a b.ts:3:--flag')
  expect(await grep({ pattern: 'refs/heads' })).toBe('No matches.')
})

test('glob matches a bare name at any depth, and a path from where it starts', async () => {
  const { s, glob } = tools()
  expect(await glob({ pattern: '*.ts' })).toBe('src/a b.ts\nsrc/deep/é.ts\ntop.ts')
  expect(await glob({ pattern: './*.ts' })).toBe('top.ts')
  expect(await glob({ pattern: 'src/*.{ts,js}' })).toBe('src/a b.ts')
  expect(await glob({ pattern: 'src/deep/é.ts' })).toBe('src/deep/é.ts')
  expect(await glob({ pattern: `${s.root}/src/**/é.*` })).toBe('src/deep/é.ts')
  expect(await glob({ pattern: '**/*', path: 'src/deep' })).toBe('src/deep/é.ts')
  expect(await glob({ pattern: 'built/*' })).toBe('built/out.ts')
  expect(await glob({ pattern: '**/*' })).not.toMatch(/built|\.git\//)
})

test('neither shows a hidden file, from above it or through a link', async () => {
  const files = { '.ssh/id': 'needle', '.netrc': 'needle', 'state [1]/config.json': 'needle', notes: 'needle' }
  const { s, grep, glob } = tools(files, { cwd: 'user', home: 'user/state [1]', git: false })
  fs.symlinkSync('.ssh', `${s.root}/link`)
  for (const path of ['.', '..']) {
    expect(await grep({ pattern: 'needle', path, glob: '*' })).toBe('notes:1:needle')
    expect(await glob({ pattern: '**/*', path })).toBe('.gitconfig\nnotes')
  }
  await expect(grep({ pattern: 'needle', path: 'link' })).rejects.toMatchObject({ code: 'denied' })
  await expect(glob({ pattern: '~/.ssh/*' })).rejects.toMatchObject({ code: 'denied' })
  s.write(s.workspace.outputPath('kept'), 'needle')
  expect(await grep({ pattern: 'needle', path: s.workspace.outputPath('kept') })).toContain('kept:1:needle')
})

test('too many results are cut, with a word on what to do', async () => {
  const files = Object.fromEntries(range(100, (index) => [`file-${index}`, `${'needle '.repeat(999)}\n`.repeat(9)]))
  const { grep, glob } = tools(files, { limits: { resultChars: 600 } })
  for (const result of [await grep({ pattern: 'needle' }), await glob({ pattern: '*' })]) {
    expect(result).toMatch(/^file-.*Narrow the pattern/s)
    expect(result.length).toBeLessThanOrEqual(600)
  }
})

test('bad input gets its cause', async () => {
  const { s, grep, glob } = tools({ blob: Buffer.from('needle\0') })
  execFileSync('mkfifo', [`${s.root}/pipe`])
  await expect(grep({ pattern: 'a(' })).rejects.toThrow('unclosed group')
  await expect(grep({ pattern: 'a', path: 'gone' })).rejects.toMatchObject({ code: 'not-found' })
  await expect(grep({ pattern: 'a', path: 'pipe' })).rejects.toThrow('a pipe')
  await expect(glob({ pattern: 'gone/*' })).rejects.toMatchObject({ code: 'not-found' })
  await expect(grep({ pattern: 'a' }, AbortSignal.abort(new Error('enough')))).rejects.toThrow('enough')
  expect(await grep({ pattern: 'needle', path: 'blob' })).toContain('binary')
})
