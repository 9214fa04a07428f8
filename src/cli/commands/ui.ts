import { type Command, InvalidArgumentError } from 'commander'
import { openBaton } from '../library.ts'
import { type CommonFlags, withCommonFlags } from '../options.ts'
import { print, printError, printJson } from '../output.ts'

/**
 * A browser keeps service workers and storage for each port. Whoever held a known port before could have left a service
 * worker there that reads the token from the URL, so by default each start takes a port that nobody could foresee.
 */
const ANY_FREE_PORT = 0

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text)
  throw new InvalidArgumentError('Expected a number up to 65535, or 0 for any free port.')
}

export function uiCommands(program: Command): void {
  withCommonFlags(program.command('ui'))
    .description('serve the dashboard on this machine, and print its URL')
    .option(
      '--port <n>',
      'a fixed port, on which an open page outlasts a restart (default: a new one each time)',
      portOf,
    )
    .option('--new-token', 'with --port, also lock out the pages that were open before this start')
    .action(async (flags: CommonFlags & { port?: number; newToken?: boolean }) => {
      const [{ serveDashboard }, { homeOf }] = await Promise.all([
        import('../../dashboard/server.ts'),
        import('../../config/home.ts'),
      ])
      const { port = ANY_FREE_PORT, newToken } = flags
      const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve))
      const { url, close } = await serveDashboard(openBaton(flags.C), { port, newToken, home: homeOf(process.env) })
      if (flags.json) printJson({ url })
      else print(url)
      printError('Whoever has this URL can read and steer your runs. Ctrl-C stops the dashboard, and no run.')
      await stopped
      await close()
    })
}
