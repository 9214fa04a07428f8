import { isatty } from 'node:tty'
import { CommanderError } from 'commander'
import { BatonError } from '../kernel/errors.ts'
import { dieOf, EXIT } from './exit.ts'
import { closeBaton } from './library.ts'
import { printError } from './output.ts'
import { createProgram } from './program.ts'

// A reader that has seen enough, such as `head`, must not bring down a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

// A window that closes may end a command through its input, before the signal has come.
const terminals = [0, 1, 2].filter(isatty)
process.once('exit', () => terminals.every(isatty) || dieOf('SIGHUP'))

function refuse(error: unknown): void {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.refused
  else if (error instanceof BatonError) {
    printError(`baton: ${error.message}`)
    process.exitCode = error.code === 'conflict' ? EXIT.failed : EXIT.refused
  } else throw error
}

void createProgram().parseAsync().catch(refuse).finally(closeBaton)
