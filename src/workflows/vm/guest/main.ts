// The code that runs inside the sandbox beside a script. It is bundled alone, and can use nothing of Node's.
import type { Guest } from '../protocol.ts'
import { isWaiting, reject, resolve } from './calls.ts'
import { installDeterminism } from './determinism.ts'
import { compile, globals } from './globals.ts'
import { act, launch, parse, refuse } from './host.ts'
import { copy, show } from './json.ts'
import { URL, URLSearchParams } from './url.ts'
import { stackOf, tellUnhandled, trackRejection } from './warnings.ts'

function start(): void {
  installDeterminism()
  Object.assign(globalThis, globals, { URL, URLSearchParams })
  const running = compile(launch.script)(globals)()
  running.then(tellUnhandled, tellUnhandled)
  running.then(
    (value) => act({ type: 'return', value: copy(value, 'The script’s result') }),
    (error) => refuse(show(error), 'script', stackOf(error)),
  )
}

function idle(): void {
  if (!isWaiting()) tellUnhandled()
}

export const guest: Guest = {
  start,
  resolve,
  resolveJson: (call, json) => resolve(call, parse(json)),
  reject,
  trackRejection,
  idle,
}
