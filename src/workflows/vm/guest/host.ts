// How the code in the sandbox reaches its thread.
import type { Act, Failure, Host, Launch } from '../protocol.ts'

/** The thread evaluates the bundle in a function that has this parameter, so scripts never see it. */
declare const providedHost: Host

export const host = providedHost

/** Taken before a script can replace them. */
export const { parse, stringify } = JSON

export const launch: Launch = parse(host.launch())

export const act = (what: Act): void => host.act(stringify(what))

export const never = (): Promise<never> => new Promise(() => {})

/** Ends the run from outside the script, so that no `catch` can swallow it. */
export function refuse(message: string, code: Failure['code'] = 'invalid', stack = new Error().stack): Promise<never> {
  act({ type: 'fail', code, message, stack })
  return never()
}
