import { existsSync } from 'node:fs'
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import { factsOf } from '../../models/catalogue.ts'
import { VENDOR_KEYS } from '../../models/keys.ts'
import { ask, CODEX, locate, type Program, readEvents, withProgram } from '../program.ts'
import type { Ending, Exchange, Vendor } from '../vendor.ts'
import { codexHome, configIn } from './config.ts'
import { CodexReader } from './events.ts'
import { codexEvent } from './format.ts'
import { invocationOf } from './settings.ts'

const LOGIN = 'Run `codex login`, or set the key that its config names'

/** A step that shows no item, such as a wait for a command, is paid for all the same. */
const COUNT_INTERVAL_MS = 1000

export const codex: Vendor = {
  title: CODEX.title,
  family: 'openai',
  capabilities: { toolFilter: false, depth: true },
  login: LOGIN,
  priced: async ({ config }, model) => Boolean(model && (await factsOf(`openai/${model}`, config)).cost),

  async check({ env }) {
    const file = locate(CODEX, env)
    if (!mayNeedNoLogin(env) && /Not logged in/.test(await ask(file, ['login', 'status'], env)))
      throw new BatonError('unavailable', 'Codex is not logged in. Run `codex login`, or set CODEX_API_KEY.')
  },

  async converse(exchange) {
    return withProgram(exchange, locate(CODEX, exchange.services.env), await invocationOf(exchange), (program) =>
      talk(exchange, program),
    )
  },
}

async function talk(exchange: Exchange, program: Program): Promise<Ending> {
  program.stdin.end(exchange.prompt)
  // The price catalogue loads while the program starts.
  void factsOf('openai/codex', exchange.services.config)
  const reader = new CodexReader(exchange)
  // A count fails only if the log cannot be written, and then the last count, below, throws the same error.
  const counting = setInterval(() => reader.count().catch(() => {}), COUNT_INTERVAL_MS)
  const ending = await readEvents(exchange, program, codexEvent, reader.read).finally(() => clearInterval(counting))
  await reader.count()
  if (ending) return ending
  return exchange.session && /no rollout found/.test(program.complaints()) ? { kind: 'lost' } : program.vanished()
}

/** `codex login status` knows nothing of keys in the environment, or of other providers. */
function mayNeedNoLogin(env: NodeJS.ProcessEnv): boolean {
  const home = codexHome(env)
  if (VENDOR_KEYS.codex.some((name) => env[name]) || existsSync(path.join(home, 'auth.json'))) return true
  return [home, '/etc/codex'].some((folder) => /provider|base_url/.test(configIn(folder)))
}
