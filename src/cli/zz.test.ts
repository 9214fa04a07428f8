import fs from 'node:fs'
import { test } from 'vitest'
import { temporaryFolder, until, world } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'
import { CTRL_C, CTRL_D, HOSTILE, terminal } from './terminal.cases.ts'

const out = (...a) => fs.appendFileSync('/tmp/views.out', a.join(' ') + '\n')
test('demo', async () => {
  const w = await world()
  const TMPDIR = temporaryFolder()
  const t = terminal(w, ['demo'], { env: { TMPDIR } })
  out('exit', await t.done)
  out(t.history())
  for (const at of ['fix-tests.js', 'baton resume', 'baton goal']) {
    const u = terminal(w, ['demo'], { env: { TMPDIR } })
    await u.shows(new RegExp(at + '.*\\n.*\\n.*│', 's'))
    u.type(CTRL_C)
    out('exit', await u.done, fs.readdirSync(TMPDIR))
    out(u.screen().split('\n').slice(-4).join('\n'))
  }
  {
    const u = terminal(w, ['demo'], { env: { TMPDIR } })
    await u.shows(/fix-tests.js.*│/s)
    u.hangUp()
    out('hup', await u.done, fs.readdirSync(TMPDIR))
  }
}, 100000)
test('chat', async () => {
  const R = {
    a: '*a '.repeat(7000),
    b: '> '.repeat(5000) + 'x',
    c: 'word '.repeat(100000),
    d: '# Title\n\n- one\n- two `x`\n\n|a|b|\n|-|-|\n|1|2|\n\n[l](http://x.example) &#27;[2J &lt; ' + HOSTILE,
    e: 'x'.repeat(300000),
  }
  const w = await world(({ latest }) => R[latest.trim().slice(-1)] + '\n\nEND' + latest.trim().slice(-1))
  for (const k of 'dabce') {
    const t = terminal(w, ['chat'])
    await t.shows('/help')
    if (k == 'd') {
      out(t.screen())
      t.type('/help\r')
      await t.shows('Ctrl-J')
    }
    const t0 = Date.now()
    t.type(k + '\r')
    await Promise.race([t.shows('END' + k), t.done]).catch(() => out('timeout'))
    out(k, Date.now() - t0, t.ended)
    t.type(CTRL_D)
    await Promise.race([t.done, new Promise((r) => setTimeout(r, 3000))])
    if (k == 'd' || k == 'b') out(t.history().slice(-1800))
    await t.kill()
  }
}, 100000)
