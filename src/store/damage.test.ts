import fs from 'node:fs'
import path from 'node:path'
import Database from 'better-sqlite3'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { world } from '../../test/world.ts'
import { BatonError } from '../kernel/errors.ts'
import { toolCall } from '../testing/index.ts'

const COLUMNS = { events: 'data', tasks: 'record', runs: 'record' }
const damage = fc.record({
  table: fc.constantFrom('events', 'events', 'events', 'tasks', 'runs'),
  how: fc.constantFrom('flip', 'flip', 'cut', 'copy', 'delete'),
  row: fc.nat(),
  at: fc.nat(),
})

function inflict(file, { table, how, row, at }) {
  const db = new Database(file)
  const column = COLUMNS[table]
  const rows = db.prepare(`SELECT ${column} FROM ${table}`).pluck().all()
  const text = rows[row % rows.length]
  const cut = text.slice(0, at % text.length)
  const flip = cut + String.fromCharCode(text.charCodeAt(cut.length) ^ 1) + text.slice(cut.length + 1)
  const changed = { flip, copy: rows[at % rows.length] }[how] ?? cut
  if (how === 'delete' && table !== 'runs') db.prepare(`DELETE FROM ${table} WHERE ${column} = ?`).run(text)
  else db.prepare(`UPDATE ${table} SET ${column} = ? WHERE ${column} = ?`).run(changed, text)
  db.close()
}

test('whatever is damaged in a stored run, resuming it gives the right result or names the damage', async () => {
  const steps = [toolCall('subagent', { prompt: 'Help.' }), toolCall('read', { path: 'README.md' })]
  const script = (q) => (q.transcript.includes('Go.') ? (steps[q.step] ?? q.transcript) : 'Helped.')
  const w = await world(script, {}, { git: false })
  await w.run('Go.', { id: 'r', maxSteps: 2 })
  await w.baton.close()
  let copies = 0
  async function resumeCopy(damage) {
    const home = path.join(w.root, `copy-${copies++}`)
    fs.cpSync(w.home, home, { recursive: true })
    for (const each of damage) inflict(path.join(home, 'baton.db'), each)
    const baton = w.open({ home })
    try {
      await baton.list()
      const { status, result, agents, usage, reason } = await (await baton.resume('r')).result
      return status === 'paused' ? reason.message : { status, result, agents, usage }
    } catch (error) {
      if (error instanceof BatonError && error.code === 'damaged') return error.message
      throw error
    } finally {
      await baton.close()
    }
  }

  const right = await resumeCopy([])
  expect(right).toMatchObject({ status: 'completed', result: expect.stringContaining('Helped.') })
  const property = fc.asyncProperty(damage, async (each) => {
    const got = await resumeCopy([each])
    expect(got).toEqual(typeof got === 'string' ? expect.stringMatching(/event \d+.*Restore the store/i) : right)
  })
  await fc.assert(property, { seed: 1, numRuns: 50, endOnFailure: true })
})
