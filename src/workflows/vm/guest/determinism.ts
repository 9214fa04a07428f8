/** A replay must take the path that the first execution took, so a script has no clock and no dice. */
export function installDeterminism(): void {
  const forbidden = (what: string, instead: string) => () => {
    throw new Error(`${what} would differ when the script is resumed. ${instead}`)
  }
  const clock = forbidden('The current time', "Pass it in through args, or use await sh('date').")
  Math.random = forbidden('Math.random()', 'Vary by index, or pass a seed in through args.')
  Date.now = clock
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: clock,
    construct: (target, given, subclass) => (given.length ? Reflect.construct(target, given, subclass) : clock()),
  })
}
