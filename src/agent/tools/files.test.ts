import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { sandboxTest, site } from '../../../test/workspace.ts'
import { range } from '../../../test/world.ts'
import { fileTools } from './files.ts'

function tools(files = {}, options = {}) {
  const s = site({ files, git: false, ...options })
  const [read, write, edit] = ['read', 'write', 'edit'].map((name) => s.tool(fileTools, name))
  return { s, read, write, edit }
}

describe('read', () => {
  test('numbers the lines, however the file was saved', async () => {
    const { read } = tools({ clean: 'a\n\né\n', 'as saved': '\ufeffa\r\n\r\né' })
    for (const path of ['clean', 'as saved'])
      expect(await read({ path, offset: null, limit: '' })).toBe('1\ta\n2\t\n3\té')
  })

  test('gives the lines asked for, and says how to go on', async () => {
    const { read } = tools({ f: 'a\nb\nc\n', empty: '' })
    expect(await read({ path: 'f', offset: 2, limit: 1 })).toBe('2\tb\n[There is more. Continue with offset=3]')
    expect(await read({ path: 'f', offset: 2, limit: 2 })).toBe('2\tb\n3\tc')
    expect(await read({ path: 'f', offset: 9 })).toBe('[The last line is 3]')
    expect(await read({ path: 'empty' })).toBe('[Empty]')
  })

  test('pages that are followed to the end give the whole file, and none is too long', async () => {
    const { s, read } = tools({}, { limits: { resultChars: 300 } })
    const line = fc
      .tuple(fc.constantFrom('a', 'é', '😀', 'x😀'), fc.nat(400))
      .map(([unit, times]) => unit.repeat(times))
    const property = fc.asyncProperty(fc.array(line, { minLength: 1 }), async (lines) => {
      s.write('f', `${lines.join('\n')}\n`)
      const seen = []
      for (let next = {}; next; ) {
        const page = await read({ path: 'f', ...next })
        expect(page.length).toBeLessThanOrEqual(300)
        for (const [, number, part] of page.matchAll(/^(\d+)\t(.*)/gm)) {
          seen[number - 1] = (seen[number - 1] ?? '') + Buffer.from(part)
        }
        const more = /offset=(\d+)(?: column=(\d+))?/.exec(page)
        next = more && { offset: Number(more[1]), column: Number(more[2] ?? 1) }
      }
      expect(seen).toEqual(lines)
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
  })

  test('reaches far into a large file, and can be stopped', async () => {
    const { read } = tools({ big: range(200_000, (index) => `語 ${index + 1}`).join('\n') })
    expect(await read({ path: 'big', offset: 200_000 })).toBe('200000\t語 200000')
    await expect(read({ path: 'big', offset: 200_000 }, AbortSignal.abort())).rejects.toThrow(/abort/i)
  })

  test('lists a folder', async () => {
    expect(await tools({ b: '', 'a/x': '' }).read({ path: '.' })).toBe('1\ta/\n2\tb')
  })

  test('says what is wrong with anything else', async () => {
    const { s, read } = tools({ blob: Buffer.from([1, 0, 2]) })
    execFileSync('mkfifo', [`${s.root}/pipe`])
    fs.symlinkSync('loop', `${s.root}/loop`)
    await expect(read({ path: 'blob' })).rejects.toThrow('not UTF-8 text (3 bytes)')
    await expect(read({ path: 'pipe' })).rejects.toThrow('a pipe, socket or device')
    await expect(read({ path: 'loop' })).rejects.toThrow('a loop of links')
    await expect(read({ path: 'gone' })).rejects.toThrow(`Cannot read ${s.root}/gone: no such file or directory.`)
    await expect(read({ path: `${s.home}/baton.db` })).rejects.toMatchObject({ code: 'denied' })
  })
})

describe('write', () => {
  test('makes the folders, and says whether it replaced a file', async () => {
    const { s, write } = tools()
    expect(await write({ path: 'a/b/c', content: 'one' })).toBe('Created a/b/c.')
    expect(await write({ path: 'a/b/c', content: '' })).toBe('Replaced a/b/c.')
    expect([s.read('a/b/c'), fs.readdirSync(`${s.root}/a/b`)]).toEqual(['', ['c']])
    await expect(write({ path: 'a/b', content: '' })).rejects.toThrow('is a folder')
    await expect(write({ path: 'a/b/c/d', content: '' })).rejects.toThrow('not a directory')
  })

  test('changes no file outside the workspace through a hard link', async () => {
    const { s, write } = tools({ '../outside': 'kept' })
    fs.linkSync(s.at('outside'), `${s.root}/linked`)
    await write({ path: 'linked', content: 'new' })
    expect([s.read('linked'), s.read('../outside')]).toEqual(['new', 'kept'])
  })

  test.runIf(process.platform === 'linux')('refuses a folder that became a link after it was permitted', async () => {
    const { s, write } = tools({ 'a/b/x': '', '../outside/b/x': 'kept' })
    const { resolve } = s.place
    s.place.resolve = (...args) => {
      const permitted = resolve(...args)
      fs.rmSync(`${s.root}/a`, { recursive: true })
      fs.symlinkSync(s.at('outside'), `${s.root}/a`)
      return permitted
    }
    await expect(write({ path: 'a/b/x', content: 'new' })).rejects.toMatchObject({ code: 'denied' })
    expect(s.read('../outside/b/x')).toBe('kept')
  })

  sandboxTest('says that a temporary file will not last', async () => {
    const { s, write } = tools()
    const path = `${(await s.sh('echo $TMPDIR')).trim()}/note`
    expect(await write({ path, content: 'hello' })).toContain('goes when it stops')
    expect(await s.sh('cat $TMPDIR/note')).toBe('hello')
  })
})

describe('edit', () => {
  test('keeps line endings, the byte order mark, the mode and a link', async () => {
    const { s, edit } = tools({ script: '\ufeffone\r\ntwo\r\nthree\r\n' })
    fs.chmodSync(`${s.root}/script`, 0o751)
    fs.symlinkSync('script', `${s.root}/link`)
    expect(await edit({ path: 'link', old_text: 'one\ntwo', new_text: '1\n2\n2½' })).toBe('Edited link at line 1.')
    expect(s.read('script')).toBe('\ufeff1\r\n2\r\n2½\r\nthree\r\n')
    expect([fs.statSync(`${s.root}/script`).mode & 0o777, fs.readlinkSync(`${s.root}/link`)]).toEqual([0o751, 'script'])
  })

  test('is atomic: a reader of the old file never sees it change', async () => {
    const { s, edit } = tools({ f: 'a a' })
    const reader = fs.openSync(`${s.root}/f`, 'r')
    expect(await edit({ path: 'f', old_text: 'a', new_text: '', all: true })).toBe('Edited f in 2 places, at line 1.')
    expect([fs.readFileSync(reader, 'utf8'), s.read('f')]).toEqual(['a a', ' '])
    fs.closeSync(reader)
  })

  test('keeps every one of many edits made at once', async () => {
    const { s, edit } = tools({ f: 'a b c d' })
    await Promise.all(
      [...'abcd'].map((letter) => edit({ path: 'f', old_text: letter, new_text: letter.toUpperCase() })),
    )
    expect(s.read('f')).toBe('A B C D')
  })

  test.each([
    ['Latin-1', Buffer.from('a café', 'latin1'), 'not UTF-8'],
    ['UTF-16', Buffer.from('a cafe', 'utf16le'), 'not UTF-8'],
    ['too large', Buffer.from(`a${' '.repeat(100)}`), 'over 100 bytes'],
  ])('leaves a file that is %s untouched', async (_, bytes, cause) => {
    const { s, edit } = tools({ f: bytes }, { limits: { editFileBytes: 100 } })
    await expect(edit({ path: 'f', old_text: 'a', new_text: 'b', all: true })).rejects.toThrow(cause)
    expect(s.read('f', 'hex')).toBe(bytes.toString('hex'))
  })
})
