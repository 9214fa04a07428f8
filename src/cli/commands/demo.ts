import type { Command } from 'commander'
import { EXIT } from '../exit.ts'

export function demoCommands(program: Command): void {
  program
    .command('demo')
    .description('a short tour on a scripted model; needs no key')
    .action(async () => {
      const { tour } = await import('../demo/tour.ts')
      if (!(await tour())) process.exitCode = EXIT.failed
    })
}
