export type ErrorCode =
  | 'invalid' // the input is wrong
  | 'not-found'
  | 'exists'
  | 'owned' // another process has the run
  | 'denied' // permissions or ownership forbid it
  | 'limit'
  | 'unsupported' // a provider or this machine cannot do it
  | 'script' // a workflow's script failed
  | 'conflict' // changes do not merge
  | 'unavailable' // something outside Baton is missing or down
  | 'store' // the store cannot be read or written
  | 'damaged' // the log does not replay
  | 'fenced' // a newer owner has taken the run

/** The only error that Baton throws on purpose. Its message names the cause and the remedy. */
export class BatonError extends Error {
  override readonly name = 'BatonError'
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** A misspelt budget, sandbox or `dryRun` must not pass for the default. */
export function refuseStrayOptions(strays: object): void {
  const [name] = Object.entries(strays).find(([, value]) => value !== undefined) ?? []
  if (name) throw new BatonError('invalid', `There is no option ${JSON.stringify(name)} here. Check its spelling.`)
}

/** Refuses a name, and lists the ones that would have worked. */
export function unknown(what: string, name: string, choices: Iterable<string>): BatonError {
  const known = [...choices]
  const shown = known.length > 30 ? [...known.slice(0, 30), `and ${known.length - 30} more`] : known
  const remedy = known.length ? `Choose from: ${shown.join(', ')}.` : 'There are none.'
  return new BatonError('not-found', `Unknown ${what} ${JSON.stringify(name)}. ${remedy}`)
}
