import { Worker } from 'node:worker_threads'
import { BatonError, messageOf } from '../../kernel/errors.ts'
import { packageFile } from '../../kernel/package.ts'
import { type Act, type Delivery, type Launch, spinning } from './protocol.ts'

const WATCH_MS = 250
/** How long past its limit the engine has to stop a script itself, since only the engine can name the line. */
const GRACE_MS = 1000

/** A script that is being executed. */
export interface Sandbox {
  /** Gives the script these results, starting it if need be, and tells what it did until it waited again. */
  step(deliveries: Delivery[]): Promise<Act[]>
  close(): void
}

interface Thread {
  worker: Worker
  turns: Int32Array
  lost: Promise<unknown>
}

let spare: Thread | undefined

function startThread(): Thread {
  const turns = new Int32Array(new SharedArrayBuffer(4))
  const worker = new Worker(packageFile('dist/script-worker.cjs'), {
    workerData: turns,
    env: {},
    execArgv: [],
    // The thread's own objects are few and short-lived. The script's are in the interpreter's memory.
    resourceLimits: { maxYoungGenerationSizeMb: 1 },
  })
  worker.unref()
  return { worker, turns, lost: new Promise((resolve) => worker.on('error', resolve)) }
}

/** Starts the next script's thread now, so that it loads while the rest of Baton does. */
export function warmUp(): void {
  spare ??= startThread()
}

export function openSandbox(launch: Launch): Sandbox {
  const { worker, turns, lost } = spare ?? startThread()
  spare = undefined
  let launched = false
  let stepping: { resolve(acts: Act[]): void; reject(error: unknown): void } | undefined
  let failure: BatonError | undefined
  void lost.then((cause) => {
    failure = new BatonError('unavailable', `The thread that runs the script failed: ${messageOf(cause)}`, { cause })
    stepping?.reject(failure)
  })

  function finish(acts: Act[]): void {
    stepping?.resolve(acts)
    stepping = undefined
  }

  // A loop over a slow built-in ignores the engine's interrupt, so it is timed from outside too.
  let seen = 0
  let stuckMs = 0
  const watchdog = setInterval(() => {
    const turn = Atomics.load(turns, 0)
    stuckMs = stepping && turn > 0 && turn === seen ? stuckMs + WATCH_MS : 0
    seen = turn
    if (stuckMs >= launch.limits.scriptSpinMs + GRACE_MS) finish([spinning(launch.limits)])
  }, WATCH_MS)

  worker.on('message', (json: string) => finish(JSON.parse(json)))
  return {
    step(deliveries) {
      if (failure) return Promise.reject(failure)
      worker.postMessage(JSON.stringify({ launch: launched ? undefined : launch, deliveries }))
      launched = true
      stuckMs = 0
      return new Promise((resolve, reject) => {
        stepping = { resolve, reject }
      })
    },
    close() {
      clearInterval(watchdog)
      void worker.terminate()
    },
  }
}
