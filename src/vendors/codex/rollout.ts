// Codex prints its usage only when a turn completes, but notes each reply's in the session's file as it goes. Without
// that file a budget could not stop a long turn, and a turn that was cut off would be counted late.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { namesIn, orNothing } from '../../workspace/paths.ts'
import { anyText, parseLine } from '../parsing.ts'
import { codexHome } from './config.ts'
import { type Totals, totals } from './format.ts'

const TAIL_BYTES = 256 * 1024
const DAY_MS = 86_400_000

const usageRecord = z.object({ payload: z.object({ model: anyText, thread_token_usage: totals }) })

/** The file is kept under the local date of the session's start. The id is a UUID v7, which begins with that time. */
export function findRollout(env: NodeJS.ProcessEnv, session: string): string | undefined {
  const start = Number.parseInt(session.replace('-', '').slice(0, 12), 16) || 0
  for (const time of [start, start - DAY_MS, start + DAY_MS]) {
    const folder = path.join(codexHome(env), 'sessions', ...new Date(time).toISOString().split(/[-T]/, 3))
    const name = namesIn(folder).find((each) => each.endsWith(`${session}.jsonl`))
    if (name) return path.join(folder, name)
  }
  return undefined
}

export function latestUsage(file: string): { model?: string; thread_token_usage?: Totals } | undefined {
  const lines = orNothing(() => tailOf(file))?.split('\n') ?? []
  const records = lines.filter((line) => line.includes('"type":"token_usage_record"'))
  return records.map((line) => parseLine(usageRecord, line)).findLast(Boolean)?.payload
}

function tailOf(file: string): string {
  const descriptor = openSync(file, 'r')
  try {
    const { size } = fstatSync(descriptor)
    const tail = Buffer.alloc(Math.min(size, TAIL_BYTES))
    readSync(descriptor, tail, 0, tail.length, size - tail.length)
    return tail.toString()
  } finally {
    closeSync(descriptor)
  }
}
