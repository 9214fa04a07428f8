import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import { findProgram } from '../../workspace/paths.ts'
import { demandSandbox } from '../permissions.ts'
import { withProgram } from '../program.ts'
import type { Vendor } from '../vendor.ts'
import { wordsOf } from './command.ts'
import { ownFolders } from './folders.ts'

/** Any agent that speaks the Agent Client Protocol. Baton knows none of its settings, so confines it from outside. */
export function acpAgent(command: string): Vendor {
  const [name = '', ...args] = wordsOf(command)
  // Only the program's name is shown, because the rest of the command may hold a key.
  const program = [name, ...args].find((word) => !/^(env$|npx$|-|\w+=)/.test(word)) ?? name
  const title = `ACP agent ${path.basename(program)}`
  let file = name
  return {
    title,
    capabilities: { toolFilter: false, depth: false },
    login: 'Log in with its own program',
    caveat: `${title} is confined for files only: it and its commands have the network and your keys.`,
    priced: async () => false,

    async check(services) {
      const found = findProgram(name, services.env, services.settings.cwd)
      if (!found)
        throw new BatonError('unavailable', `${name} is not on PATH. Install it, or give its full path after acp:.`)
      file = found
      await demandSandbox(services, title)
    },

    converse(exchange) {
      const { writable, env: moved } = ownFolders([name, ...args], exchange)
      const env = {
        ...exchange.services.env,
        ...moved,
        ...(!exchange.trusted && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }),
      }
      // The protocol's SDK loads while the program starts.
      return withProgram(exchange, file, { args, env, confine: { writable } }, async (program) =>
        (await import('./session.ts')).converse(exchange, program),
      )
    },
  }
}
