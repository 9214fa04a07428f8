import fs from 'node:fs'
import path from 'node:path'

export const VENDOR_KEY = 'key-of-the-vendor'

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, content)
}

/** Makes `env` and its home lead the pinned programs to the model at `url`, with dummy keys and all other traffic off. */
export function pointVendorsAt(url, env) {
  const { origin } = new URL(url)
  const switches = [
    ...['CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC', 'DISABLE_AUTOUPDATER', 'DISABLE_TELEMETRY', 'OPENCODE_PURE'],
    ...['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'].map((name) => `OPENCODE_DISABLE_${name}`),
  ]
  const facts = { tool_call: true, limit: { context: 100_000, output: 4000 } }
  const models = { small: facts, large: facts }
  const local = { npm: '@ai-sdk/openai-compatible', options: { baseURL: url, apiKey: VENDOR_KEY }, models }
  const opencode = { model: 'local/large', enabled_providers: ['local'], provider: { local }, share: 'disabled' }
  Object.assign(env, Object.fromEntries(switches.map((name) => [name, '1'])), {
    PATH: `${path.resolve(process.env.BATON_TEST_VENDORS, 'bin')}:${env.PATH}`,
    ANTHROPIC_BASE_URL: origin,
    ANTHROPIC_API_KEY: VENDOR_KEY,
    OPENAI_API_KEY: VENDOR_KEY,
    CLAUDE_CODE_MAX_RETRIES: '0',
    npm_config_offline: 'true',
    npm_config_registry: origin,
  })
  write(`${env.HOME}/.config/opencode/opencode.json`, JSON.stringify(opencode))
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
    ...['[model_providers.local]', 'name = "local"', `base_url = "${url}"`, 'env_key = "OPENAI_API_KEY"'],
    'stream_max_retries = 0',
  ]
  write(`${env.HOME}/.codex/config.toml`, `${codex.join('\n')}\n`)
}
