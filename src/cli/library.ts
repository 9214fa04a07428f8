import { type Baton, createBaton } from '../library/baton.ts'

let opened: Baton | undefined

/** This process's one `Baton`. `folder` is what `-C` gave. */
export function openBaton(folder?: string): Baton {
  opened ??= createBaton({ cwd: folder })
  return opened
}

export const closeBaton = async (): Promise<void> => opened?.close()
