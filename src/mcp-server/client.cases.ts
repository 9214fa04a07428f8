import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished } from 'vitest'
import { BIN } from '../../test/world.ts'

/** The SDK's client on a `baton mcp` with these flags. No run is left at work when the test ends. */
export async function connect(w, flags = [], mode = 'legacy') {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } })
  const noise = []
  client.onerror = (error) => noise.push(error)
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [BIN, 'mcp', ...flags], cwd: w.repo, env: w.env }),
  )
  onTestFinished(async () => {
    await client.close()
    await pauseAll(w)
    expect(noise).toEqual([])
  })

  async function text(name, input, { isError = false, ...options } = {}) {
    const result = await client.callTool({ name, arguments: input }, options)
    expect(Boolean(result.isError), result.content[0].text).toBe(isError)
    return result.content[0].text
  }
  const call = async (name, input = {}, options = {}) => JSON.parse(await text(name, input, options))
  const wait = (run) => call('status', { run, wait: true })
  return {
    ...{ client, text, call, wait },
    refusal: (name, input) => text(name, input, { isError: true }),
    /** Starts a run, and gives its status once it has stopped. */
    finish: async (name, input) => wait((await call(name, input)).run),
  }
}

export async function pauseAll(w) {
  for (const { run } of await w.baton.list()) {
    await w.baton.pause(run)
    await w.baton.wait(run)
  }
}
