import type { Command } from 'commander'

export function uiCommands(_program: Command): void {}
