// The real Claude Code and Codex, set up with the lines that docs/integrations.md gives.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { promisify } from 'node:util'
import { describe, expect, onTestFinished } from 'vitest'
import { batonCall, vendorTest, vendorWorld } from '../../test/vendors.ts'
import { BIN } from '../../test/world.ts'
import { toolCall } from '../testing/index.ts'
import { pauseAll } from './client.cases.ts'

const CLIENTS = {
  claude: {
    add: 'mcp add --scope user baton -- baton mcp',
    ask: '-p Delegate. --allowedTools mcp__baton',
  },
  codex: {
    add: 'mcp add baton -- baton mcp --agent codex',
    // Headless, it has nobody to allow a call. Its key stands for a login, which is a file and needs no passing on.
    ask: 'exec -c mcp_servers.baton.default_tools_approval_mode="approve" -c mcp_servers.baton.env_vars=["OPENAI_API_KEY","BATON_HOME"] Delegate.',
  },
}

describe.each(Object.entries(CLIENTS))('%s', (program, { add, ask }) => {
  vendorTest('starts a run and reads its status, and the run outlives it', async () => {
    let release
    const held = new Promise((resolve) => (release = resolve))
    const w = await vendorWorld((request) => {
      if (request.transcript.includes('<the work>') && !request.prompt.includes('Delegate.')) return held
      // Claude Code shows a server's tools only once the model has searched for them.
      const searches = request.tools.includes('ToolSearch') ? 1 : 0
      const step = request.step - searches
      if (step < 0) return toolCall('ToolSearch', { query: 'select:mcp__baton__start_workflow,mcp__baton__status' })
      if (step === 0) return batonCall(request, 'start_workflow', { script: "return agent('<the work>')" })
      const [run] = /mcp-\w{8}/.exec(request.transcript) ?? []
      return step === 1 ? batonCall(request, 'status', { run, wait: 1 }) : request.latest
    })
    onTestFinished(() => pauseAll(w))
    w.write(`${w.root}/bin/baton`, `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`)
    fs.chmodSync(`${w.root}/bin/baton`, 0o755)
    const env = { ...w.env, PATH: `${w.root}/bin:${w.env.PATH}` }
    const run = (line) => {
      const running = promisify(execFile)(program, line.split(' '), { cwd: w.repo, env })
      running.child.stdin.end()
      onTestFinished(() => void running.child.kill())
      return running
    }

    await run(add)
    expect((await run(ask)).stdout).toContain('Call status with wait.')
    release('Done.')
    const [{ run: id }] = await w.baton.list()
    expect(await w.baton.wait(id)).toMatchObject({ status: 'completed', result: 'Done.' })
    expect(w.model.refusals).toEqual([])
  })
})
