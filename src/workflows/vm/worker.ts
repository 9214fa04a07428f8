// The thread that one script runs in. QuickJS, compiled to WebAssembly, can reach only the functions given to it here.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { parentPort, workerData } from 'node:worker_threads'
import { Intrinsics, JSException, type JSValueHandle, QuickJS } from 'quickjs-wasi'
import { installDeterminism, installUrl, URL_OPERATIONS } from './built-ins.ts'
import { type Inside, launch } from './globals.ts'
import {
  type Called,
  type Delivery,
  type Failure,
  type Launch,
  located,
  OWN_FILE,
  type Step,
  spinning,
} from './protocol.ts'

const ENDS = /^\{"type":"(return|fail)"/
const shipped = (name: string) => readFileSync(createRequire(import.meta.url).resolve(`quickjs-wasi/${name}`))
const wasm = shipped('quickjs.wasm')
const extensions = ['encoding', 'structured-clone'].map((name) => ({ name, wasm: shipped(`${name}.so`) }))

/** Raised whenever the script begins a turn, so that the main thread can tell a long step from a stuck one. */
const turns: Int32Array = workerData

async function open(given: Launch): Promise<(step: Step) => string> {
  const { limits } = given
  let acts: string[] = []
  let chars = 0
  let delivered = 0
  let ended = false
  let deadline = Number.POSITIVE_INFINITY
  let { budget } = given
  const inside = new Map<string, JSValueHandle>()
  let hasRejected = false

  const vm = await QuickJS.create({
    wasm,
    extensions,
    intrinsics: (Intrinsics.ALL & ~Intrinsics.PERFORMANCE & ~Intrinsics.WEAK_REF) >>> 0,
    timezoneOffset: 0,
    memoryLimit: limits.scriptMemoryBytes,
    interruptHandler: () => ended || performance.now() > deadline,
    onUnhandledRejection(promise: JSValueHandle, error: JSValueHandle, handled: boolean) {
      hasRejected = true
      if (!ended) tell('rejected', promise, error, handled ? vm.true : vm.false)
    },
  })

  const tell = (name: keyof Inside, ...given: JSValueHandle[]): void =>
    vm.callFunction(inside.get(name) ?? vm.undefined, vm.undefined, ...given).dispose()

  const hoarding = (stack?: string): Failure => ({
    type: 'fail',
    code: 'limit',
    message: `The script needed more than ${limits.scriptMemoryBytes / 2 ** 20} MB of memory (limits.scriptMemoryBytes). Keep large data in files.`,
    stack,
  })

  function record(json: string): void {
    if (ended) return
    // What a script has handed over is no longer in its own memory, and must not get round the limit.
    chars += json.length
    const act = chars > limits.scriptMemoryBytes ? JSON.stringify(hoarding()) : json
    acts.push(act)
    ended = ENDS.test(act)
  }

  function failureOf(error: unknown): Failure {
    if (!(error instanceof JSException)) throw error
    const { name, message, stack } = error
    if (name === 'InternalError' && message === 'interrupted') return spinning(limits, stack)
    if (name === 'InternalError' && message === 'out of memory') return hoarding(stack)
    return { type: 'fail', code: 'script', message: `${name}: ${message}`, stack }
  }

  const offer = (name: string, work: (...texts: string[]) => JSValueHandle) =>
    vm.newFunction(name, (...handles) => work(...handles.map(String)))
  const install = (installer: (...given: never[]) => unknown, ...handles: JSValueHandle[]) =>
    vm.callFunction(vm.evalCode(`(${installer})`, OWN_FILE), vm.undefined, ...handles)

  function start(): void {
    const outside = vm.newObject()
    const functions: Record<string, (...texts: string[]) => JSValueHandle> = {
      act(json = '') {
        record(json)
        return vm.undefined
      },
      call(request, stack = '', phase) {
        const called: Omit<Called, 'request'> = { type: 'call', phase: phase || undefined, after: delivered, stack }
        record(`${JSON.stringify(called).slice(0, -1)},"request":${request}}`)
        return vm.undefined
      },
      budget: () => vm.newString(JSON.stringify(budget)),
      evaluate: (code = '', file) => vm.evalCode(code, file),
      locate: (message = '', stack) => vm.newString(located(message, stack)),
    }
    for (const [name, work] of Object.entries(functions)) vm.setProp(outside, name, offer(name, work))
    const url = offer('url', (json = '') => {
      const [name, values] = JSON.parse(json) as ['query', [string]]
      return vm.newString(JSON.stringify(URL_OPERATIONS[name](...values)))
    })
    install(installDeterminism)
    install(installUrl, url)
    const methods = install(launch, outside, vm.newString(JSON.stringify(given)))
    for (const name of methods.keys()) inside.set(name, methods.getProp(name))
    tell('start')
  }

  /** In parts, since a replay's time goes mostly on what the engine has to parse. */
  function give({ call, value = null, error, budget: now }: Delivery): void {
    delivered++
    budget = now
    const parts = [vm.newNumber(call), vm.newString(JSON.stringify(value))]
    if (error !== undefined) parts.push(vm.newString(error))
    tell('deliver', ...parts)
    for (const part of parts) part.dispose()
  }

  /** Does something to the script, and lets it run until it waits. */
  function turn(begin: () => void): void {
    if (ended) return
    Atomics.add(turns, 0, 1)
    chars = 0
    deadline = performance.now() + limits.scriptSpinMs
    try {
      begin()
      vm.executePendingJobs()
      if (hasRejected && !ended) tell('idle')
    } catch (error) {
      if (!ended) record(JSON.stringify(failureOf(error)))
    }
  }

  return (step) => {
    acts = []
    if (step.launch) turn(start)
    for (const delivery of step.deliveries) turn(() => give(delivery))
    return `[${acts}]`
  }
}

let take: (step: Step) => string
parentPort?.on('message', async (json: string) => {
  const step: Step = JSON.parse(json)
  if (step.launch) take = await open(step.launch)
  parentPort?.postMessage(take(step))
})
