import { type Command, InvalidArgumentError } from 'commander'
import { openBaton } from '../library.ts'
import { type CommonFlags, withCommonFlags } from '../options.ts'
import { print, printError, printJson } from '../output.ts'

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text)
  throw new InvalidArgumentError('Expected a number up to 65535, or 0 for any free port.')
}

export function uiCommands(program: Command): void {
  withCommonFlags(program.command('ui'))
    .description('serve the dashboard on this machine, and print its URL')
    .option('--port <n>', 'where to listen; 0 picks a free port (default: the same as last time)', portOf)
    .option('--new-token', 'also lock out the pages that were open before this start')
    .action(async (flags: CommonFlags & { port?: number; newToken?: boolean }) => {
      const [{ serveDashboard }, { homeOf }] = await Promise.all([
        import('../../dashboard/server.ts'),
        import('../../config/home.ts'),
      ])
      const { port, newToken } = flags
      const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve))
      const { url, close } = await serveDashboard(openBaton(flags.C), { port, newToken, home: homeOf(process.env) })
      if (flags.json) printJson({ url })
      else print(url)
      printError('Whoever has this URL can read and steer your runs. Ctrl-C stops only the dashboard.')
      await stopped
      await close()
    })
}
