import type { Command } from 'commander'
import type { Finding } from '../../library/doctor.ts'
import { EXIT } from '../exit.ts'
import { openBaton } from '../library.ts'
import { type CommonFlags, withCommonFlags } from '../options.ts'
import { print, printJson } from '../output.ts'

export function doctorCommands(program: Command): void {
  withCommonFlags(program.command('doctor'))
    .description('show what is set up and what is missing, without calling a model')
    .action(async ({ json, C }: CommonFlags) => {
      const diagnosis = await openBaton(C).doctor()
      if (json) printJson(diagnosis)
      else print(table(diagnosis.findings))
      if (!diagnosis.ok) process.exitCode = EXIT.failed
    })
}

function table(findings: Finding[]): string {
  const width = Math.max(...findings.map(({ name }) => name.length))
  const rows = findings.map(({ name, status, summary, remedy }) => {
    const head = `${status.padEnd(7)}  ${name.padEnd(width)}  `
    return (
      head +
      [summary, remedy]
        .filter(Boolean)
        .join('\n')
        .replaceAll('\n', `\n${' '.repeat(head.length)}`)
    )
  })
  return rows.join('\n')
}
