import fc from 'fast-check'
import { expect, test } from 'vitest'
import { replaceText } from './replace.ts'

const edit = (text, oldText, newText, all = false) => replaceText(text, { oldText, newText, all }).text

test('a file with CRLF and a byte order mark is edited as a clean one is', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '$&', '😀'), maxLength: 12 })
  const saved = (clean) => `\ufeff${clean.replaceAll('\n', '\r\n')}`
  const property = fc.property(text, text, text, text, (before, oldText, after, newText) => {
    fc.pre(oldText !== '' && oldText !== newText)
    const clean = `${before}\n${oldText}${after}`
    const expected = clean.replaceAll(oldText, () => newText)
    expect(edit(clean, oldText, newText, true)).toBe(expected)
    expect(edit(saved(clean), oldText, newText, true)).toBe(saved(expected))
  })
  fc.assert(property, { seed: 1, numRuns: 1000 })
})

test('mixed line endings stay as they were', () => {
  expect(edit('x\r\nkeep\nx\nkeep\r\n', 'x', '1\n2', true)).toBe('1\r\n2\r\nkeep\n1\n2\nkeep\r\n')
})

test('an ambiguous edit is refused with the lines', () => {
  expect(() => edit('a\nb\na\n', 'a', 'c')).toThrow(/2 times, at lines 1, 3\..*set all/)
  expect(() => edit('aaa', 'aa', 'b')).toThrow('2 times')
})

test.each([
  ['other whitespace', 'if (a) {\n  run( b )\n}', 'from line 2:\nif (a) {\n\trun(b)\n}'],
  ['one wrong line', 'if (z) {\n\trun(b)', 'from line 2:\nif (a) {\n\trun(b)'],
  ['line numbers', '2\tif (a) {', 'Leave out the line number'],
  ['nothing alike', 'unrelated', 'Read the file again'],
  ['nothing', '', 'use write'],
])('old_text with %s gets a hint', (_, oldText, hint) => {
  expect(() => edit('start\nif (a) {\n\trun(b)\n}\n', oldText, 'new')).toThrow(hint)
})

test('an edit that was made already says so', () => {
  expect(() => edit('one\nreturn a + b\n', 'a - b', 'a + b')).toThrow('new_text is already at line 2')
})
