import type { Command } from 'commander'
import type { AgentType } from '../../library/setup.ts'
import { openBaton } from '../library.ts'
import { type CommonFlags, withCommonFlags } from '../options.ts'
import { print, printError, printJson } from '../output.ts'

export function setupCommands(program: Command): void {
  withCommonFlags(program.command('agents'))
    .description('list the agent types that are defined here')
    .action(async ({ json, C }: CommonFlags) => {
      const types = await openBaton(C).agents()
      if (json) return printJson(types)
      print(types.agents.map(describeType).join('\n\n'))
      for (const { file, cause } of types.problems) printError(`\nCannot load ${file}: ${cause}`)
    })

  withCommonFlags(program.command('trust'))
    .description('let this repository’s own files raise limits and start programs')
    .option('--revoke', 'take that back')
    .action(async ({ json, C, revoke }: CommonFlags & { revoke?: boolean }) => {
      const report = await openBaton(C).trust({ revoke })
      if (json) printJson(report)
      else if (revoke) print('This repository is not trusted.')
      else if (!report.trusted) print('This repository has no config, agent definitions or MCP servers to trust.')
      else print(['Trusted, until one of these changes or another is added:', ...report.files].join('\n  '))
    })
}

function describeType({ name, file, description, notes = [], untrusted: _, role, ...settings }: AgentType): string {
  const given = Object.entries({ ...settings, tools: settings.tools ?? role })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${[value].flat().join(', ') || 'none'}`)
  const lines = [description, given.join('; '), ...notes.map((note) => `Note: ${note}`)]
  return [`${name} (${file ?? 'built in'})`, ...lines.filter(Boolean)].join('\n  ')
}
