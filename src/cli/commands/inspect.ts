import type { Command } from 'commander'
import { openBaton } from '../library.ts'
import { withCommonFlags } from '../options.ts'
import { printJson } from '../output.ts'

export function inspectCommands(program: Command): void {
  withCommonFlags(program.command('ls')).action(async () => printJson(await openBaton().list()))
  withCommonFlags(program.command('status <run>')).action(async (run: string) =>
    printJson(await openBaton().status(run)),
  )
}
