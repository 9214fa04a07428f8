import type { Command } from 'commander'

export function protocolCommands(_program: Command): void {}
