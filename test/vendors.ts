// Vendors' programs in a test's world: the real ones, pointed at the scripted model, and a stand-in that misbehaves.
import fs from 'node:fs'
import path from 'node:path'
import { packageFile } from '../src/kernel/package.ts'
import { toolCall } from '../src/testing/index.ts'
import { sandboxTest } from './workspace.ts'
import { world } from './world.ts'

const INSTALLED = process.env.BATON_TEST_VENDORS
export const VENDOR_KEY = 'key-of-the-vendor'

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

/** A world in which only the pinned programs are found, with dummy keys and all their other traffic off. */
export async function vendorWorld(script, files) {
  const w = await world(working(script), files)
  const { origin } = new URL(w.model.url)
  const switches = [
    ...['CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC', 'DISABLE_AUTOUPDATER', 'DISABLE_TELEMETRY', 'OPENCODE_PURE'],
    ...['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'].map((name) => `OPENCODE_DISABLE_${name}`),
  ]
  const facts = { tool_call: true, limit: { context: 100_000, output: 4000 } }
  const models = { small: facts, large: facts }
  const local = { npm: '@ai-sdk/openai-compatible', options: { baseURL: w.model.url, apiKey: VENDOR_KEY }, models }
  const opencode = { model: 'local/large', enabled_providers: ['local'], provider: { local }, share: 'disabled' }
  Object.assign(w.env, Object.fromEntries(switches.map((name) => [name, '1'])), {
    PATH: `${path.resolve(INSTALLED, 'bin')}:${w.env.PATH}`,
    ANTHROPIC_BASE_URL: origin,
    ANTHROPIC_API_KEY: VENDOR_KEY,
    OPENAI_API_KEY: VENDOR_KEY,
    CLAUDE_CODE_MAX_RETRIES: '0',
    npm_config_offline: 'true',
    npm_config_registry: origin,
  })
  w.write(`${w.env.HOME}/.config/opencode/opencode.json`, JSON.stringify(opencode))
  const features = [
    'plugins',
    'remote_plugin',
    'apps',
    'daemon_auto_start',
    'daemon_updates',
    'api_key_model_discovery',
  ]
  const codex = [
    ...['model = "local-model"', 'model_provider = "local"', 'check_for_update_on_startup = false'],
    ...['web_search = "disabled"', 'analytics.enabled = false', 'feedback.enabled = false'],
    'otel.metrics_exporter = "none"',
    ...features.map((name) => `features.${name} = false`),
    ...['[model_providers.local]', 'name = "local"', `base_url = "${w.model.url}"`, 'env_key = "OPENAI_API_KEY"'],
    'stream_max_retries = 0',
  ]
  w.write(`${w.env.HOME}/.codex/config.toml`, `${codex.join('\n')}\n`)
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
  for (const name of ['claude', 'codex', 'agent']) {
    const run = `exec '${process.execPath}' '${packageFile('test/stand-in.mjs')}' ${name} '${w.root}/starts' "$@"`
    w.write(path.join(bin, name), `#!/bin/sh\n${run}\n`)
    fs.chmodSync(path.join(bin, name), 0o755)
  }
  Object.assign(w.env, { PATH: `${bin}:${w.env.PATH}`, ANTHROPIC_API_KEY: VENDOR_KEY, OPENAI_API_KEY: VENDOR_KEY })
  w.config({ sandbox: 'full-access', limits: { stopGraceMs: 200, ...limits } })
  const lines = () => (w.read(`${w.root}/starts`) ?? '').split('\n').slice(0, -1)
  return Object.assign(w, { bin, starts: () => lines().map((line) => JSON.parse(line)) })
}
