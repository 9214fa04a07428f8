import { expect, onTestFinished, test, vi } from 'vitest'
import { proxyFor } from './proxy.ts'
import { ask, createPayer, listen, modelsOf, setUp, textOf } from './setup.cases.ts'

const generate = async (options) =>
  (await modelsOf({ model: 'compat/x', ...options }).get()).generate(ask('Hi.'), createPayer())

const event = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`
const LAST = event({ choices: [{ delta: { content: 'Hello.' }, finish_reason: 'stop' }] })

test.each([
  ['https://api.example.com', {}, 'http://secure:1/'],
  ['http://api.example.com', {}, 'http://plain:2/'],
  ['http://localhost:11434', {}, undefined],
  ['https://api.example.com', { NO_PROXY: 'other, .Example.com' }, undefined],
  ['https://api.example.com', { no_proxy: 'api.example.com:443' }, undefined],
  ['https://api.example.com', { NO_PROXY: '*' }, undefined],
  ['https://api.example.com', { NO_PROXY: 'ample.com,example.com:8443,' }, 'http://secure:1/'],
])('%s with %j goes through %s', (url, env, proxy) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: 'secure:1', http_proxy: 'http://plain:2', ...env })?.href).toBe(proxy)
})

test('a proxy that cannot be used is refused without its password', () => {
  expect(() => proxyFor(new URL('https://a.example'), { HTTPS_PROXY: 'socks5://me:password@b:1' })).toThrow(
    /^HTTPS_PROXY must be(?!.*password)/,
  )
})

test('a plain request goes through HTTP_PROXY', async () => {
  const asked = []
  const { host } = await listen((request, response) => asked.push(request.url) && response.end(LAST))
  const { reply } = await generate({ baseUrl: 'http://model.invalid/v1/?version=1', env: { HTTP_PROXY: host } })
  expect([textOf(reply), asked]).toEqual(['Hello.', ['http://model.invalid/v1/chat/completions?version=1']])
})

test('a secure request asks HTTPS_PROXY for a tunnel, and does not show it the key', async () => {
  const { server, host } = await listen()
  const asked = []
  server.on('connect', ({ url, headers }, socket) => {
    asked.push([url, headers['proxy-authorization'], headers.authorization])
    socket.end('HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n')
  })
  const env = { HTTPS_PROXY: `http://me:wrong@${host}`, BATON_API_KEY: 'key' }
  await expect(generate({ baseUrl: 'https://model.invalid/v1', env })).rejects.toThrow('password in HTTPS_PROXY')
  expect(asked).toEqual([['model.invalid:443', `Basic ${btoa('me:wrong')}`, undefined]])
})

test('a user and password in the base URL are sent as basic authorisation', async () => {
  const seen = []
  const { host } = await listen(({ headers }, response) => seen.push(headers.authorization) && response.end(LAST))
  await generate({ baseUrl: `http://me:p%40ss@${host}/v1` })
  expect(seen).toEqual([`Basic ${btoa('me:p@ss')}`])
})

test('one connection serves request after request', async () => {
  const { host, sockets } = await listen((_, response) => response.end(LAST))
  const model = await modelsOf({ model: 'compat/x', baseUrl: `http://${host}` }).get()
  for (let n = 0; n < 5; n++) await model.generate(ask('Hi.'), createPayer())
  expect(sockets.size).toBe(1)
})

test('a reply that keeps coming is no stall, however long it takes', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => vi.useRealTimers())
  const responses = []
  const { host } = await listen((_, response) => responses.push(response))
  const limits = { streamSilenceMs: 1e8, outageMs: 0 }
  const { generate, payer } = await setUp('compat/x', [], { baseUrl: `http://${host}`, limits })
  const result = generate()
  await vi.waitFor(() => expect(responses).toHaveLength(1), 10_000)
  for (const said of ['a', 'aa', 'aaa']) {
    responses[0].write(event({ choices: [{ delta: { content: 'a' } }] }))
    await vi.waitFor(() => expect(payer.streamed).toBe(said), 10_000)
    vi.advanceTimersByTime(6e7)
  }
  responses[0].end(LAST)
  expect(textOf((await result).reply)).toBe('aaaHello.')
})

test('a web page, or https to a plain server, pauses at once with the address', async () => {
  const { host } = await listen((_, response) => response.setHeader('content-type', 'text/html').end('<p>Welcome'))
  await expect(generate({ baseUrl: `http://${host}` })).rejects.toThrow(/web page.*127\.0\.0\.1.*\/v1/)
  await expect(generate({ baseUrl: `https://${host}` })).rejects.toThrow(/Check the base URL \(https/)
})

test('a reply that the server gave up on is retried, and reasoning counted apart is paid for', async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 2, total_tokens: 402 }
  const replies = [
    event({ choices: [{ delta: { content: 'Hel' }, finish_reason: 'insufficient_system_resource' }] }),
    event({ error: { message: 'Upstream went away', code: 502 } }),
    LAST + event({ choices: [], usage }),
  ]
  const { host } = await listen((_, response) => response.end(replies.shift()))
  const { generate, payer } = await setUp('xai/grok-4', [], { baseUrl: `http://${host}` })
  expect([textOf((await generate()).reply), payer.spent.at(-1).outputTokens]).toEqual(['Hello.', 302])
})
