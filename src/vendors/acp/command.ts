import { BatonError } from '../../kernel/errors.ts'

const PIECE = /\s+|'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^\s'"\\]+)/gsy

/** Splits a command into words as a shell would, and expands nothing. */
export function wordsOf(command: string): string[] {
  const words: string[] = []
  let read = 0
  let inWord = false
  for (const [whole, single, double, escaped, plain] of command.matchAll(PIECE)) {
    read += whole.length
    const text = single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain
    if (text !== undefined) words.push((inWord ? words.pop() : '') + text)
    inWord = text !== undefined
  }
  if (read < command.length) throw new BatonError('invalid', `The command after acp: has a quote that is not closed.`)
  if (!words[0]) throw new BatonError('invalid', 'Give a command after acp:, such as --agent "acp:opencode acp".')
  return words
}
