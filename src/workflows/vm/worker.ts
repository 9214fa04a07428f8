// The thread that one script runs in.
import { parentPort, workerData } from 'node:worker_threads'
import { openInterpreter } from './interpreter.ts'
import type { Step } from './protocol.ts'

/** Raised whenever the script begins a turn, so that the main thread can tell a long step from a stuck one. */
const turns: Int32Array = workerData

let take: (step: Step) => string
parentPort?.on('message', async (json: string) => {
  const step: Step = JSON.parse(json)
  if (step.launch) take = await openInterpreter(step.launch, () => Atomics.add(turns, 0, 1))
  parentPort?.postMessage(take(step))
})
