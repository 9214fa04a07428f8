import type { Command } from 'commander'

export function setupCommands(_program: Command): void {}
