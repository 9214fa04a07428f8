// The library over HTTP. The server remembers nothing: each reader brings its own cursor, so a restart loses nothing.
import { type Context, Hono } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import * as z from 'zod'
import { BatonError, type ErrorCode, messageOf } from '../kernel/errors.ts'
import type { Baton } from '../library/baton.ts'
import { runOf } from '../library/inspect.ts'
import { latestOutput } from '../library/job-output.ts'
import { verdictOf } from '../library/words.ts'
import { changesOf } from './changes.ts'
import { historyOf } from './history.ts'
import { roundsOf } from './rounds.ts'
import { transcriptPage } from './transcript.ts'

const STATUSES: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  invalid: 400,
  denied: 403,
  'not-found': 404,
  exists: 409,
  owned: 409,
  conflict: 409,
  limit: 422,
  unsupported: 422,
  script: 422,
  unavailable: 503,
  store: 503,
}

const OUTPUT_BYTES = 4000

const count = z.coerce.number().int().nonnegative()
const PAGE = z.object({ after: count.default(0), last: count.min(1).optional() })
const SEEN = z.strictObject({ after: count, status: z.string(), working: z.array(z.string()) })
const KEYED = z.strictObject({ key: z.string().optional() })
const MESSAGE = z.strictObject({ text: z.string(), nextTurn: z.boolean().optional() })
const ANSWER = KEYED.extend({ value: z.json() })
const APPLY = z.strictObject({ all: z.boolean().optional() })
const budget = z.union([z.string(), z.number()])
/** Budgets alone: the ceiling, the model and the endpoint are changed at a terminal. */
const RESUME = z
  .strictObject({ retryFailed: z.boolean(), budgetUsd: budget, budgetTokens: budget, budgetTime: budget })
  .partial()

function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  throw new BatonError('invalid', `The request is wrong. ${z.prettifyError(result.error)}`)
}

async function bodyOf<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const refuse = () => Promise.reject(new BatonError('invalid', 'The body is not JSON.'))
  return checked(schema, (await c.req.text()) ? await c.req.json().catch(refuse) : {})
}

function withoutCluster(error: unknown): undefined {
  if (!(error instanceof BatonError && error.code === 'unsupported')) throw error
}

export function api(baton: Baton): Hono {
  const app = new Hono()
  const route = (method: 'GET' | 'POST') => (path: string, answer: (id: string, c: Context) => Promise<unknown>) =>
    app.on(method, path, async (c) => c.json(((await answer(c.req.param('id') ?? '', c)) ?? {}) as object))
  const [get, post] = [route('GET'), route('POST')]

  get('/runs', async (_, c) => {
    const runs = await baton.list()
    if (c.req.query('results') !== 'false') return runs
    // A result can be megabytes, and a list shows only whether it was verified.
    return runs.map((run) => ({ ...run, result: verdictOf(run) ? { ...verdictOf(run), summary: '' } : null }))
  })
  get('/workers', async () => ({ workers: await baton.workers().catch(withoutCluster) }))
  get('/runs/:id', (run) => baton.status(run))
  get('/runs/:id/history', (run, c) => historyOf(baton, run, checked(PAGE, c.req.query()).after))
  // It only reads, but the reader's list of tasks can be too long for a URL.
  post('/runs/:id/changes', async (run, c) => changesOf(baton, run, await bodyOf(c, SEEN)))
  get('/tasks/:id/transcript', (task, c) => transcriptPage(baton, task, checked(PAGE, c.req.query())))
  get('/tasks/:id/output', async (id) => {
    const [task] = (await baton.status(runOf(id), { tasks: [id] })).tasks
    return { text: task?.outputFile ? latestOutput(task.outputFile, OUTPUT_BYTES) : '' }
  })
  get('/tasks/:id/rounds', (task) => roundsOf(baton, task))
  get('/tasks/:id/diff', (task) => baton.diff(task))

  post('/runs/:id/pause', (run) => baton.pause(run))
  post('/runs/:id/resume', async (run, c) => {
    const { banner, warnings } = await baton.resume(run, { ...(await bodyOf(c, RESUME)), detach: true })
    return { banner, warnings }
  })
  post('/tasks/:id/send', async (task, c) => {
    const { text, nextTurn } = await bodyOf(c, MESSAGE)
    await baton.send(task, text, { nextTurn })
  })
  post('/tasks/:id/answer', async (task, c) => {
    const { value, key } = await bodyOf(c, ANSWER)
    await baton.answer(task, value, key)
  })
  post('/tasks/:id/approve', async (task, c) => baton.approve(task, (await bodyOf(c, KEYED)).key))
  post('/tasks/:id/deny', async (task, c) => baton.deny(task, (await bodyOf(c, KEYED)).key))
  post('/tasks/:id/interrupt', (task) => baton.interrupt(task))
  post('/tasks/:id/cancel', (task) => baton.cancel(task))
  post('/tasks/:id/apply', async (task, c) => baton.apply(task, await bodyOf(c, APPLY)))

  app.all('*', (c) => c.json({ code: 'not-found', message: `The API has no ${c.req.method} ${c.req.path}.` }, 404))
  app.onError((error, c) => {
    const code = error instanceof BatonError ? error.code : undefined
    return c.json({ code: code ?? 'internal', message: messageOf(error) }, (code && STATUSES[code]) ?? 500)
  })
  return app
}
