import type { Command } from 'commander'

export function worktreeCommands(_program: Command): void {}
