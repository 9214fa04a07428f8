import os from 'node:os'
import path from 'node:path'

/** `BATON_HOME`, or the platform's usual folder for a program's data. */
export function homeOf(env: NodeJS.ProcessEnv): string {
  if (env.BATON_HOME) return path.resolve(env.BATON_HOME)
  const user = env.HOME || os.homedir()
  if (process.platform === 'darwin') return path.join(user, 'Library', 'Application Support', 'baton')
  return path.join(env.XDG_DATA_HOME || path.join(user, '.local', 'share'), 'baton')
}
