import type { Command } from 'commander'

export function doctorCommands(_program: Command): void {}
