import type { Command } from 'commander'

export function chatCommands(_program: Command): void {}
