import { existsSync } from 'node:fs'
import path from 'node:path'
import type { Services } from '../../agent/services.ts'
import { BatonError } from '../../kernel/errors.ts'
import { VENDOR_KEYS } from '../../models/keys.ts'
import { findOwnProgram } from '../../workspace/paths.ts'
import { demandSandbox } from '../permissions.ts'
import { ask, CLAUDE_CODE, launch, locate, readEvents } from '../program.ts'
import type { Vendor } from '../vendor.ts'
import { ClaudeReader } from './events.ts'
import { claudeEvent } from './format.ts'
import { claudeHome, ownSettings } from './own-settings.ts'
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
      // A file that cannot be read is refused now, and not by each agent.
      ownSettings(env)
    }
    if (await isLoggedOut(file, env)) throw new BatonError('unavailable', `Claude Code is not logged in. ${LOGIN}.`)
  },

  async converse(job) {
    const { args, env } = await invocationOf(job)
    const program = await launch(job, [locate(CLAUDE_CODE, job.services.env), ...args], { env })
    const reader = new ClaudeReader(job)
    // It would take a leading slash for one of its own commands.
    const prompt = job.prompt.replace(/^\s*\//, 'Your task: /')
    const ending = await readEvents({ ...job, prompt }, program, claudeEvent, reader.read)
    await reader.countReply()
    return ending ?? program.vanished()
  },
}

/** Asking takes as long as a short turn, so it is asked only where there is no sign of a login. */
async function isLoggedOut(file: string, env: Services['env']): Promise<boolean> {
  if (VENDOR_KEYS.claudeCode.some((name) => env[name]) || existsSync(path.join(claudeHome(env), '.credentials.json')))
    return false
  return /"loggedIn":\s*false/.test(await ask(file, ['auth', 'status'], env))
}
