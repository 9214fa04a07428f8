// V8 optimises code as soon as it is warm, and a run that mostly waits never earns that back: it costs a quarter of a
// second of CPU for the script interpreter and, on Node 20, a fifth of all that a thousand agents take.

const TUNED = ['--no-wasm-dynamic-tiering', '--no-wasm-tier-up']
const USUAL = ['--wasm-dynamic-tiering', '--wasm-tier-up']
if (process.versions.node.startsWith('20.')) {
  TUNED.push('--interrupt-budget=1500000')
  USUAL.push('--interrupt-budget=67584')
}

/**
 * The flags are the whole process's, so the library leaves them alone. Compiled code is kept for one set of flags, so
 * they are set only once Baton has loaded, and put back before the launcher keeps any.
 */
export function optimiseLess(): void {
  const { setFlagsFromString } = process.getBuiltinModule('v8')
  setFlagsFromString(TUNED.join(' '))
  process.prependOnceListener('exit', () => setFlagsFromString(USUAL.join(' ')))
}
