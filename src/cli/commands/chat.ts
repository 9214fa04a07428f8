import type { Command } from 'commander'
import { type StartFlags, withStartFlags } from '../options.ts'

export function chatCommands(program: Command): void {
  withStartFlags(program.command('chat'))
    .summary('talk with one agent')
    .description('Talk with one agent, and steer it while it works. Piped, each line is a message.')
    .argument('[run]', 'a chat or an agent’s run to reopen')
    .action(async (run: string | undefined, flags: StartFlags) => (await import('../chat/index.ts')).chat(run, flags))
}
