// What a program says when it fails, in a form that is safe to store and to show.
import { stripVTControlCharacters } from 'node:util'
import type { Child } from '../types.ts'

const KEPT_CHARS = 4096
const QUOTED_CHARS = 400

/** A value this short is no key, and replacing it would garble ordinary words. */
const SHORTEST_KEY = 8

/** Keeps the end of a program's standard error. The result gives its last errors, or else its last lines. */
export function complaintsOf({ stderr }: Child, env: NodeJS.ProcessEnv): () => string {
  let tail = ''
  stderr.setEncoding('utf8').on('data', (text) => (tail = (tail + text).slice(-KEPT_CHARS)))
  return () => {
    const lines = stripVTControlCharacters(tail)
      .split('\n')
      .filter((line) => line.trim() && !isStackFrame(line))
    const errors = lines.filter((line) => /error/i.test(line))
    return withoutKeys((errors.length ? errors : lines).slice(-2).join(' '), env).slice(0, QUOTED_CHARS)
  }
}

const isStackFrame = (line: string) => /^\s+at /.test(line)

/** Replaces the value of each variable in `env` whose name says that it is secret. */
export function withoutKeys(text: string, env: NodeJS.ProcessEnv): string {
  return Object.entries(env)
    .flatMap(([name, value = '']) => (/KEY|TOKEN|SECRET|PASS/i.test(name) && value.length >= SHORTEST_KEY ? value : []))
    .reduce((rest, key) => rest.replaceAll(key, '[key]'), text)
}
