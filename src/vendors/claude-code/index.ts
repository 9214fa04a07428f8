import { existsSync } from 'node:fs'
import path from 'node:path'
import type { Services } from '../../agent/services.ts'
import { BatonError } from '../../kernel/errors.ts'
import { VENDOR_KEYS } from '../../models/keys.ts'
import { findOwnProgram } from '../../workspace/paths.ts'
import { demandSandbox, fencesOf } from '../permissions.ts'
import { ask, CLAUDE_CODE, locate, type Program, readEvents, withProgram } from '../program.ts'
import type { Ending, Job, Vendor } from '../vendor.ts'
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
      // A file that cannot be read is refused now, and not by each agent.
      ownSettings(env)
    }
    if (await isLoggedOut(file, env)) throw new BatonError('unavailable', `Claude Code is not logged in. ${LOGIN}.`)
  },

  async converse(job) {
    const file = locate(CLAUDE_CODE, job.services.env)
    const fences = fencesOf(job)
    try {
      return await withProgram(job, file, invocationOf(job, fences), (program) => talk(job, program))
    } finally {
      if (fences) clearPlaceholders(job, fences)
    }
  },
}

async function talk(job: Job, program: Program): Promise<Ending> {
  const reader = new ClaudeReader(job)
  const [ending] = await Promise.all([readEvents(job, program, claudeEvent, reader.read), givePrompt(job, program)])
  await reader.countReply()
  return ending ?? program.vanished()
}

/** Claude Code runs no command before it has its prompt, so what only commands need is made while it starts. */
async function givePrompt(job: Job, { stdin }: Program): Promise<void> {
  if (job.place.mode !== 'full-access') await writeExcludes(job)
  // It would take a leading slash for one of its own commands.
  stdin.end(job.prompt.replace(/^\s*\//, 'Your task: /'))
}

/** Asking takes as long as a short turn, so it is asked only where there is no sign of a login. */
async function isLoggedOut(file: string, env: Services['env']): Promise<boolean> {
  if (VENDOR_KEYS.claudeCode.some((name) => env[name]) || existsSync(path.join(claudeHome(env), '.credentials.json')))
    return false
  return /"loggedIn":\s*false/.test(await ask(file, ['auth', 'status'], env))
}
