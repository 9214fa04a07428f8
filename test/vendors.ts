// Vendors' programs in a test's world: the real ones, pointed at the scripted model, and a stand-in that misbehaves.
import fs from 'node:fs'
import path from 'node:path'
import { packageFile } from '../src/kernel/package.ts'
import { toolCall } from '../src/testing/index.ts'
import { pointVendorsAt, VENDOR_KEY } from './vendor-setup.mjs'
import { sandboxTest } from './workspace.ts'
import { world } from './world.ts'

const INSTALLED = process.env.BATON_TEST_VENDORS

/** `test` for what needs the real programs. Without them it skips and says why, except in CI. */
export const vendorTest = (name, body) =>
  sandboxTest(name, (context) => {
    const how = 'Run .ci/install-vendors FOLDER, and set BATON_TEST_VENDORS to that folder.'
    context.skip(!INSTALLED && process.env.CI !== 'true', `The vendors' programs are not installed. ${how}`)
    if (!INSTALLED) throw new Error(how)
    return body(context)
  })

/** How a model runs a command under each provider. */
export const SHELLS = {
  builtin: (command) => toolCall('bash', { command }),
  'claude-code': (command) => toolCall('Bash', { command }),
  codex: (cmd) => toolCall('exec_command', { cmd, yield_time_ms: 30_000 }),
  'acp:opencode acp': (command) => toolCall('bash', { command, description: 'A command' }),
}

/** A call of one of Baton's tools, under whatever prefix the provider gives it. */
export const batonCall = (request, name, input) =>
  toolCall(request.tools.find((each) => each === name || each.endsWith(`_${name}`)) ?? name, input)

/** A script that leaves out the requests that a vendor makes for itself, such as for a title. They have no tools. */
export const working = (script) => (request) => (request.tools.length ? script(request) : 'A title')

/** A world with the real programs in it. */
export async function vendorWorld(script, files) {
  const w = await world(working(script), files)
  pointVendorsAt(w.model.url, w.env)
  return w
}

/** Takes Baton's own model away, as for someone who has only a subscription. */
export function withoutOwnModel(w) {
  for (const name of ['BATON_MODEL', 'BATON_BASE_URL', 'BATON_API_KEY']) delete w.env[name]
  return w
}

/** A world whose `claude`, `codex` and `agent` are test/stand-in.mjs. `starts()` gives what each start was told. */
export async function standInWorld(limits = {}, files = {}) {
  const w = withoutOwnModel(await world(undefined, files))
  const bin = path.join(w.root, 'bin')
  // A copy, because a sandbox hides a checkout that is in the temporary folder.
  w.write(path.join(bin, 'stand-in.mjs'), fs.readFileSync(packageFile('test/stand-in.mjs')))
  for (const name of ['claude', 'codex', 'agent']) {
    const run = `exec '${process.execPath}' '${bin}/stand-in.mjs' ${name} '${w.root}/starts' "$@"`
    w.write(path.join(bin, name), `#!/bin/sh\n${run}\n`)
    fs.chmodSync(path.join(bin, name), 0o755)
  }
  Object.assign(w.env, { PATH: `${bin}:${w.env.PATH}`, ANTHROPIC_API_KEY: VENDOR_KEY, OPENAI_API_KEY: VENDOR_KEY })
  w.config({ sandbox: 'full-access', limits: { stopGraceMs: 200, ...limits } })
  const lines = () => (w.read(`${w.root}/starts`) ?? '').split('\n').slice(0, -1)
  return Object.assign(w, { bin, starts: () => lines().map((line) => JSON.parse(line)) })
}
