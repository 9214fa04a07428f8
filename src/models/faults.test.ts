import { APICallError } from '@ai-sdk/provider'
import { expect, test } from 'vitest'
import { faultOf } from './faults.ts'

const endpoint = { baseURL: 'https://me:password@api.example/v1', apiKey: 'the-secret-key', keyVariable: 'MY_KEY' }

function answer(statusCode, message, { headers, ...more } = {}) {
  const responseBody = JSON.stringify({ error: { message, ...more } })
  const error = { url: '', requestBodyValues: { secret: 'a file' }, responseHeaders: headers, responseBody }
  return faultOf(new APICallError({ ...error, statusCode, message }), endpoint)
}

test.each([
  [402, 'Insufficient Balance', /credit/],
  [400, 'Your credit balance is too low to access the Anthropic API.', /credit/],
  [403, 'Your team has either used all available credits or reached its monthly spending limit.', /credit/],
  [400, 'API key not valid. Please pass a valid API key.', /MY_KEY/],
  [400, 'Incorrect API key provided: xa***ey.', /MY_KEY/],
  [403, 'Your API key does not have permission to use the specified resource.', /MY_KEY/],
  [404, 'model: claude-nothing', /--model/],
  [400, 'Model Not Exist', /--model/],
  [400, 'Model not found: grok-0', /--model/],
  [400, 'acme/nothing is not a valid model ID', /--model/],
  [400, 'gemma3:1b does not support tools', /--model/],
  [429, 'Your prepayment credits are depleted. Please go to AI Studio to manage your project and billing.', /credit/],
  [400, 'User location is not supported for the API use.', /another account/],
  [400, 'Gemini API free tier is not available in your country. Please enable billing.', /another account/],
  [403, 'Country, region, or territory not supported', /another account/],
  [400, 'This organization has been disabled.', /another account/],
  [308, 'Permanent Redirect', /\(https:\/\/api\.example\)/],
  [407, 'Proxy Authentication Required', /HTTPS_PROXY/],
])('%i "%s" needs a person, and says what for', (status, message, remedy) => {
  expect(answer(status, message)).toMatchObject({ kind: 'setup', remedy: expect.stringMatching(remedy) })
})

test.each([
  [400, 'prompt is too long: 213462 tokens > 200000 maximum', 'context-length'],
  [400, 'Your input exceeds the context window of this model.', 'context-length'],
  [400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens.", 'context-length'],
  [500, 'the request exceeds the available context size, try increasing it', 'context-length'],
  [413, 'Request exceeds the maximum allowed number of bytes.', 'context-length'],
  [429, 'Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 40000.', 'context-length'],
  [429, 'This would exceed your rate limit. Reduce the length of the messages, or try again later.', 'passing'],
  [400, 'prompt token count of 140000 exceeds the limit of 128000', 'context-length'],
  [400, 'Thinking level is not supported for this model.', 'effort'],
  [400, 'Thinking budget is not supported for this model.', 'effort'],
  [400, 'This model does not support the effort parameter.', 'effort'],
  [400, 'adaptive thinking is not supported on this model', 'effort'],
  [400, 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.', 'stale-reasoning'],
  [400, 'messages.27: The final block in an assistant message cannot be `thinking`.', 'stale-reasoning'],
  [400, "Item 'rs_1' of type 'reasoning' was provided without its required following item.", 'stale-reasoning'],
  [400, "'messages.3' : property 'reasoning_content' is unsupported", 'stale-reasoning'],
  [408, 'Timed out', 'passing'],
  [403, 'This model requires moderation. Your input was flagged.', 'refusal'],
  [422, 'Unprocessable', 'model-error'],
])('%i "%s" is a fault of the kind %s', (status, message, kind) => {
  expect(answer(status, message).kind).toBe(kind)
})

test("the same words are OpenAI's empty account and Gemini's rate limit", () => {
  const words = 'You exceeded your current quota, please check your plan and billing details.'
  expect(answer(429, words, { code: 'insufficient_quota' }).kind).toBe('setup')
  expect(answer(429, words, { details: [{ retryDelay: '26s' }] })).toMatchObject({ kind: 'passing', waitMs: 26_000 })
})

test.each([
  { code: 'organization_usage_limit_exceeded' },
  { code: 'project_spend_limit_exceeded' },
  { code: 'credit_balance_exhausted' },
  { details: { error_code: 'enforced_spend_limit_reached' } },
])('a 429 with %j is an empty account, and no rate limit', (more) => {
  expect(answer(429, 'A limit was reached.', more)).toMatchObject({
    kind: 'setup',
    remedy: expect.stringMatching(/credit/),
  })
})

test("a model that Gemini's free tier lacks is not waited for", () => {
  const kindAt = (limit) =>
    answer(
      429,
      `Quota exceeded for metric: generate_content_free_tier_requests, limit: ${limit}, model: gemini-2.5-pro`,
      { details: [{ retryDelay: '26s' }] },
    ).kind
  expect([kindAt(0), kindAt(20)]).toEqual(['setup', 'passing'])
})

test('a wait is read in seconds, as a date, and from the day on which a quota is reset', () => {
  const waitAfter = (value) => answer(429, 'Slow down', { headers: { 'retry-after': value } }).waitMs
  const tomorrow = new Date(Date.now() + 864e5)
  expect([waitAfter('1.5'), waitAfter('soon')]).toEqual([1500, undefined])
  expect(waitAfter(tomorrow.toUTCString())).toBeCloseTo(864e5, -6)
  const when = tomorrow.toISOString().slice(0, 16).replace('T', ' at ')
  const spent = answer(400, `You have reached your specified API usage limits. You will regain access on ${when} UTC.`)
  expect(spent).toMatchObject({ kind: 'passing', busy: true, waitMs: expect.closeTo(864e5, -6) })
})

test('an error in mid-stream is judged by its own code', () => {
  expect(faultOf({ message: 'Upstream is busy', code: 429 })).toMatchObject({ kind: 'passing', busy: true })
  expect(faultOf({ message: 'No money', code: 402 }).kind).toBe('setup')
  expect(faultOf('Something broke')).toMatchObject({ kind: 'passing', message: 'Something broke' })
})

test('an error in a form of its own is still quoted', () => {
  const error = { message: 'Bad Request', statusCode: 400, responseBody: '{"error":"No such adapter"}' }
  expect(faultOf(error).message).toBe('HTTP 400: No such adapter')
})

test('no key and no payload gets into a fault', () => {
  const message = `the-secret-key, sk-proj-abc***wxyz or ****wxyz is wrong ${'x'.repeat(9000)}`
  const fault = answer(401, message, { headers: { 'request-id': 'req_1' } })
  expect(JSON.stringify(fault)).not.toMatch(/secret|wxyz|password|a file|x{600}/)
  expect(fault.diagnostic).toBe('AI_APICallError 401 req_1')
  expect(faultOf({ name: 'AI_JSONParseError', message: 'Text: {"content": "context length' })).toMatchObject({
    kind: 'passing',
    message: 'The stream could not be read.',
  })
})
