import { existsSync } from 'node:fs'
import path from 'node:path'
import type { Services } from '../../agent/services.ts'
import { BatonError } from '../../kernel/errors.ts'
import { VENDOR_KEYS } from '../../models/keys.ts'
import { findOwnProgram } from '../../workspace/paths.ts'
import { demandSandbox, fencesOf } from '../permissions.ts'
import { ask, CLAUDE_CODE, locate, type Program, readEvents, withProgram } from '../program.ts'
import type { Ending, Exchange, Vendor } from '../vendor.ts'
import { ClaudeReader } from './events.ts'
import { claudeEvent } from './format.ts'
import { claudeHome, ownSettings } from './own-settings.ts'
import { clearPlaceholders, writeExcludes } from './placeholders.ts'
import { invocationOf } from './settings.ts'

const LOGIN = 'Run `claude auth login`, or set ANTHROPIC_API_KEY'

export const claudeCode: Vendor = {
  title: CLAUDE_CODE.title,
  family: 'anthropic',
  capabilities: { toolFilter: true, depth: true },
  login: LOGIN,
  // It reports the list price of its work, whoever pays.
  priced: async () => true,

  async check(services) {
    const { env, settings } = services
    const file = locate(CLAUDE_CODE, env)
    if (settings.sandbox !== 'full-access') {
      await demandSandbox(services, CLAUDE_CODE.title)
      if (process.platform === 'linux' && !findOwnProgram('socat', env))
        throw new BatonError('unavailable', "Claude Code's sandbox needs socat. Install it: sudo apt install socat")
      // This throws if the user's settings cannot be read, so the run is refused now instead of each agent failing.
      ownSettings(env)
    }
    if (await isLoggedOut(file, env)) throw new BatonError('unavailable', `Claude Code is not logged in. ${LOGIN}.`)
  },

  async converse(exchange) {
    const file = locate(CLAUDE_CODE, exchange.services.env)
    const fences = fencesOf(exchange)
    try {
      return await withProgram(exchange, file, invocationOf(exchange, fences), (program) => talk(exchange, program))
    } finally {
      if (fences) clearPlaceholders(exchange, fences)
    }
  },
}

async function talk(exchange: Exchange, program: Program): Promise<Ending> {
  const reader = new ClaudeReader(exchange)
  const [ending] = await Promise.all([
    readEvents(exchange, program, claudeEvent, reader.read),
    givePrompt(exchange, program),
  ])
  await reader.countReply()
  return ending ?? program.vanished()
}

/** Claude Code runs no command before it has its prompt, so what only commands need is made while it starts. */
async function givePrompt(exchange: Exchange, { stdin }: Program): Promise<void> {
  if (exchange.place.mode !== 'full-access') await writeExcludes(exchange)
  // It would take a leading slash for one of its own commands.
  stdin.end(exchange.prompt.replace(/^\s*\//, 'Your task: /'))
}

/** `claude auth status` takes as long as a short turn, so it is run only where there is no sign of a login. */
async function isLoggedOut(file: string, env: Services['env']): Promise<boolean> {
  if (VENDOR_KEYS.claudeCode.some((name) => env[name]) || existsSync(path.join(claudeHome(env), '.credentials.json')))
    return false
  return /"loggedIn":\s*false/.test(await ask(file, ['auth', 'status'], env))
}
