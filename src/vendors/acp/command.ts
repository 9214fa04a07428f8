import { existsSync } from 'node:fs'
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import type { Job } from '../vendor.ts'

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

/** The folders in which an agent keeps its sessions: those that opencode needs, and those that the user has named. */
export function ownFolders(words: string[], { services: { env, config } }: Job): string[] {
  const home = env.HOME ?? ''
  const named = (config.acpFolders ?? []).map((folder) => path.resolve(home, folder.replace(/^~(\/|$)/, '')))
  if (!words.some((word) => /^opencode\b/.test(path.basename(word)))) return named
  const own = (folder: string) => path.resolve(home, folder, 'opencode')
  // The sandbox takes away the variables that move the last two.
  const state = [env.XDG_DATA_HOME || '.local/share', '.local/state', '.cache'].map(own)
  // Its settings start programs, later and outside any sandbox. It must write there only to set the folder up.
  const settings = own(env.XDG_CONFIG_HOME || '.config')
  return [...named, ...state, ...(existsSync(path.join(settings, '.gitignore')) ? [] : [settings])]
}
