import { expect, test } from 'vitest'
import { clusterWorld, senderOf, usePostgres } from '../../test/cluster.ts'
import { toolCall } from '../testing/index.ts'
import { connect } from './client.cases.ts'

const server = usePostgres()

test('with a cluster, a run goes to a worker, and is followed and steered from the client', async () => {
  const w = await clusterWorld(server, (request) =>
    request.step ? `${senderOf(request)}: ${request.latest}` : toolCall('write', { path: 'made', content: 'x' }),
  )
  await w.worker('one')
  const { call, finish, text, wait } = await connect(w)
  const { run } = await finish('start_agent', { prompt: 'Go.' })
  expect(await text('diff', { task: run })).toContain('+++ b/made')
  await call('send', { task: run, text: 'More.' })
  await call('resume', { run })
  expect((await wait(run)).result).toMatch(/^one: More\./)
})
