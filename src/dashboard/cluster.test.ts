import { expect, test } from 'vitest'
import { clusterWorld, usePostgres } from '../../test/cluster.ts'
import { gate, write } from '../goals/roles.cases.ts'
import { useBrowser, withDashboard } from './dashboard.cases.ts'

const postgres = usePostgres()
const open = useBrowser()

test('on a cluster the page shows who runs what, and brings a run’s changes home', async () => {
  const held = gate()
  const w = await withDashboard(
    await clusterWorld(postgres, ({ step }) => (step ? held.after('Done.') : write('new.txt', 'From afar\n'))),
  )
  await w.queue('Go.', { id: 'nightly' })
  await w.worker('first')
  const page = await open(w, '/')
  await page.shows('nightly', '.workers')
  await page.locator('.workers').getByRole('link', { name: 'nightly' }).click()
  held.open()
  await page.shows('Completed', '.run-header')
  await page.getByRole('link', { name: 'Review and apply' }).click()
  await page.shows('From afar', '.patch')
  await page.button('Apply').click()
  await page.shows('Applied to the workspace')
  expect(w.read('new.txt')).toBe('From afar\n')
})
