// One script in QuickJS, which is compiled to WebAssembly and can reach only the functions that it is given here.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { Intrinsics, JSException, type JSValueHandle, QuickJS } from 'quickjs-wasi'
import type { Limits } from '../../kernel/limits.ts'
import {
  type Called,
  type Delivery,
  type Failure,
  type Guest,
  type Host,
  hoarding,
  type Launch,
  located,
  OWN_FILE,
  type Step,
  spinning,
} from './protocol.ts'
import { URL_OPERATIONS } from './url.ts'

const ENDS = /^\{"type":"(return|fail)"/

// The package's JavaScript is bundled and its WebAssembly is not, so package.json pins its version.
const shipped = (name: string) => readFileSync(createRequire(import.meta.url).resolve(`quickjs-wasi/${name}`))
const wasm = shipped('quickjs.wasm')
const extensions = ['encoding', 'structured-clone'].map((name) => ({ name, wasm: shipped(`${name}.so`) }))
const guestCode = readFileSync(`${import.meta.dirname}/script-guest.js`, 'utf8')

/** Gives the function that takes a step, and tells in JSON what the script did. */
export async function openInterpreter(launch: Launch, onTurn: () => void): Promise<(step: Step) => string> {
  const { limits } = launch
  const guest = new Map<string, JSValueHandle>()
  let acts: string[] = []
  let charsInTurn = 0
  let delivered = 0
  let ended = false
  let hasRejected = false
  let deadline = Number.POSITIVE_INFINITY
  let { budget } = launch

  const vm = await QuickJS.create({
    wasm,
    extensions,
    intrinsics: (Intrinsics.ALL & ~Intrinsics.PERFORMANCE & ~Intrinsics.WEAK_REF) >>> 0,
    timezoneOffset: 0,
    memoryLimit: limits.scriptMemoryBytes,
    interruptHandler: () => ended || performance.now() > deadline,
    onUnhandledRejection(promise: JSValueHandle, error: JSValueHandle, handled: boolean) {
      hasRejected = true
      if (!ended) tell('trackRejection', promise, error, handled ? vm.true : vm.false)
    },
  })

  const tell = (name: keyof Guest, ...given: JSValueHandle[]): void =>
    vm.callFunction(guest.get(name) ?? vm.undefined, vm.undefined, ...given).dispose()

  function record(json: string): undefined {
    if (ended) return
    // What a script has handed over is no longer in its own memory, and must not get round the limit.
    charsInTurn += json.length
    const act = charsInTurn > limits.scriptMemoryBytes ? JSON.stringify(hoarding(limits)) : json
    acts.push(act)
    ended = ENDS.test(act)
  }

  function recordCall(requestJson = '', stack = '', phase = ''): undefined {
    const called: Omit<Called, 'request'> = { type: 'call', phase: phase || undefined, after: delivered, stack }
    return record(`${JSON.stringify(called).slice(0, -1)},"request":${requestJson}}`)
  }

  const host: Record<keyof Host, (...texts: string[]) => JSValueHandle | undefined> = {
    launch: () => vm.newString(JSON.stringify(launch)),
    act: (json = '') => record(json),
    call: recordCall,
    callAgent: (prompt, optionsJson, stack, phase) =>
      recordCall(`{"op":"agent","prompt":${JSON.stringify(prompt)},"options":${optionsJson}}`, stack, phase),
    budget: () => vm.newString(JSON.stringify(budget)),
    evaluate: (code = '', file) => vm.evalCode(code, file),
    locate: (message = '', stack) => vm.newString(located(message, stack)),
    url(json = '') {
      const [name, values] = JSON.parse(json) as ['query', [string]]
      return vm.newString(JSON.stringify(URL_OPERATIONS[name](...values)))
    },
  }

  function start(): void {
    const provided = vm.newObject()
    for (const [name, work] of Object.entries(host)) {
      const offered = vm.newFunction(name, (...handles) => work(...handles.map(String)) ?? vm.undefined)
      provided.setProp(name, offered)
    }
    const load = vm.evalCode(`(providedHost, exports) => {${guestCode}\nreturn exports.guest}`, OWN_FILE)
    const methods = vm.callFunction(load, vm.undefined, provided, vm.newObject())
    for (const name of methods.keys()) guest.set(name, methods.getProp(name))
    tell('start')
  }

  function give({ call, value = null, error, budget: now }: Delivery): void {
    delivered++
    budget = now
    if (error !== undefined) settle('reject', call, error)
    else if (typeof value === 'string') settle('resolve', call, value)
    else settle('resolveJson', call, JSON.stringify(value))
  }

  function settle(how: keyof Guest, call: number, text: string): void {
    const handles = [vm.newNumber(call), vm.newString(text)]
    tell(how, ...handles)
    for (const handle of handles) handle.dispose()
  }

  /** Does something to the script, and lets it run until it waits. */
  function turn(begin: () => void): void {
    if (ended) return
    onTurn()
    charsInTurn = 0
    deadline = performance.now() + limits.scriptSpinMs
    try {
      begin()
      vm.executePendingJobs()
      if (hasRejected && !ended) tell('idle')
    } catch (error) {
      if (!ended) record(JSON.stringify(failureOf(error, limits)))
    }
  }

  return (step) => {
    acts = []
    if (step.launch) turn(start)
    for (const delivery of step.deliveries) turn(() => give(delivery))
    return `[${acts}]`
  }
}

function failureOf(error: unknown, limits: Limits): Failure {
  if (!(error instanceof JSException)) throw error
  const { name, message, stack } = error
  if (name === 'InternalError' && message === 'interrupted') return spinning(limits, stack)
  if (name === 'InternalError' && message === 'out of memory') return hoarding(limits, stack)
  return { type: 'fail', code: 'script', message: `${name}: ${message}`, stack }
}
