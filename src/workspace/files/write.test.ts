import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { sandboxTest } from '../../../test/workspace.ts'
import { world } from '../../../test/world.ts'
import { toolCall } from '../../testing/index.ts'

/** Has Baton killed just as it would put the draft in place, and waits for the draft to go. */
async function killAtRename(call, draft, folder) {
  const w = await world(() => call)
  const hook = path.join(w.root, 'hook.cjs')
  w.write(
    hook,
    `const fs = require('node:fs'), { renameSync } = fs
    fs.renameSync = (from, to) => ${draft}.test(from) ? process.kill(process.pid, 'SIGKILL') : renameSync(from, to)`,
  )
  const { child, done } = w.spawn(['run', 'Go.'], { env: { NODE_OPTIONS: `--require ${hook}` } })
  await done
  expect(child.signalCode).toBe('SIGKILL')
  const drafts = () => fs.readdirSync(path.join(w.repo, folder)).filter((name) => draft.test(name))
  await expect.poll(drafts, { timeout: 15_000 }).toEqual([])
  return w
}

test.each([
  toolCall('write', { path: 'README.md', content: 'New' }),
  toolCall('edit', { path: 'README.md', old_text: 'Sample', new_text: 'New' }),
])('a kill in the middle of $name leaves the old file, and no draft', async (call) => {
  const w = await killAtRename(call, /\.baton-\w+\.tmp$/, '.')
  expect(w.git('status', '--porcelain', '--ignored')).toBe('')
})

sandboxTest('a kill while the repository is being guarded leaves no draft in it', () =>
  killAtRename(toolCall('bash', { command: 'true' }), /commondir-/, '.git'),
)
