import type { Command } from 'commander'
import type { Flags } from '../../config/flags.ts'
import { openBaton } from '../library.ts'
import { type CommonFlags, withRunFlags } from '../options.ts'

export function protocolCommands(program: Command): void {
  withRunFlags(program.command('mcp').option('-C <dir>', 'work in this folder'))
    .summary('let another agent start and follow runs, over MCP')
    .description('Serve MCP on standard input and output. Each run that a client starts gets these flags, and no more.')
    .action(async ({ C, ...flags }: Flags & CommonFlags) => {
      const [{ serveMcp }, guest] = await Promise.all([import('../../mcp-server/index.ts'), openBaton(C).guest(flags)])
      await serveMcp(guest, stopSignal())
    })

  withRunFlags(program.command('acp'))
    .summary('be an editor’s agent, over ACP')
    .description(
      'Serve the Agent Client Protocol on standard input and output. Each session is a run with these flags.',
    )
    .action(async (flags: Flags) =>
      (await import('../../acp-server/index.ts')).serveAcp(openBaton(), flags, stopSignal()),
    )
}

/** Clients end a server by closing its input or with a signal. Either way it stops in good order; a second one kills. */
function stopSignal(): AbortSignal {
  const controller = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => controller.abort())
  return controller.signal
}
