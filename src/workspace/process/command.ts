import fs from 'node:fs'
import type { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { LONGEST_TIMER_MS } from '../../kernel/limits.ts'
import type { Site } from '../site.ts'
import type { CommandOptions, CommandResult } from '../types.ts'
import { mergedCapture, splitCapture } from './output.ts'
import type { Pipe } from './pipes.ts'
import { type Launch, type Started, start } from './start.ts'

/** Runs a program to its end, with no input, and collects its output. */
export async function runCommand(
  site: Site,
  launch: Launch,
  openPipe: (() => Pipe) | undefined,
  { signal, timeoutMs, outputFile, splitOutput }: CommandOptions,
): Promise<CommandResult> {
  const pipes: Pipe[] = []
  let started: Started
  try {
    // One pipe for both streams keeps them in the order that they were written.
    while (openPipe && pipes.length < (splitOutput ? 2 : 1)) pipes.push(openPipe())
    signal?.throwIfAborted()
    started = await start(site, launch, ['ignore', pipes[0]?.writeEnd ?? 'pipe', pipes.at(-1)?.writeEnd ?? 'pipe'])
  } catch (error) {
    for (const pipe of pipes) pipe.readEnd.destroy()
    throw error
  } finally {
    for (const pipe of pipes) fs.closeSync(pipe.writeEnd)
  }

  const capture = (splitOutput ? splitCapture : mergedCapture)(site, outputFile)
  const stdout = (pipes[0]?.readEnd ?? started.process.stdout)?.on('data', capture.stdout)
  const stderr = (pipes[1]?.readEnd ?? started.process.stderr)?.on('data', capture.stderr)

  let timedOut = false
  const timeOut = () => {
    timedOut = true
    started.stop()
  }
  const timer = timeoutMs === undefined ? undefined : setTimeout(timeOut, Math.min(timeoutMs, LONGEST_TIMER_MS))
  started.process.once('exit', () => clearTimeout(timer))
  signal?.addEventListener('abort', started.stop)
  if (signal?.aborted) started.stop()

  const exitCode = await started.exited
  signal?.removeEventListener('abort', started.stop)
  const wasAborted = signal?.aborted
  await Promise.all([stdout, stderr].map((stream) => stream && drain(stream, site.settings.limits.stopGraceMs)))
  const printed = capture.finish()
  if (wasAborted) throw signal.reason
  return { exitCode, timedOut, ...printed }
}

/** Reads what is left. A process that slipped out of the tree may hold the other end, and is not waited for. */
async function drain(stream: Readable, patienceMs: number): Promise<void> {
  const timer = setTimeout(() => setImmediate(() => stream.destroy()), patienceMs)
  await finished(stream).catch(() => {})
  clearTimeout(timer)
}
