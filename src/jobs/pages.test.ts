import fs from 'node:fs'
import path from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../../test/world.ts'
import { endOf, pageOf, textOutput } from './pages.ts'

test('pages of any size add up to the text, with no character cut', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), fc.integer({ min: 1, max: 9 }), (text, most) => {
    const output = textOutput(text)
    let whole = ''
    for (let offset = 0; offset < output.size; ) {
      const page = pageOf(output, offset, most)
      expect(page.next).toBeGreaterThan(offset)
      whole += page.text
      offset = page.next
    }
    expect(whole).toBe(text)
  })
  fc.assert(property, { seed: 1 })
})

test('an offset inside a character or outside the output is moved to a place in it', () => {
  const pages = [1, 99, -99, -2].map((offset) => pageOf(textOutput('é€x'), offset, 50))
  expect(pages).toEqual(['€x', '', 'é€x', 'x'].map((text) => ({ text, next: 6 })))
})

test('the end of a long file names the file, and a missing file is empty', () => {
  const file = path.join(temporaryFolder(), 'out')
  expect(endOf(file, 10)).toBe('')
  fs.writeFileSync(file, 'first\nlast\n')
  expect(endOf(file, 10)).toBe(`[… All 11 bytes are in ${file} …]\nlast`)
})
