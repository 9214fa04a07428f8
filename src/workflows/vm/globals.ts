import type { Json } from '../../kernel/values.ts'
import type { Act, Budget, Code, Failure, Launch } from './protocol.ts'

type Body = (globals: object) => () => Promise<unknown>
type Stage = (previous: unknown, item: unknown, index: number) => unknown

/** All that code in the sandbox can ask of its thread. Scripts never see it. */
export interface Outside {
  act(json: string): void
  /** The commonest act, which is put together outside, where that is faster. */
  call(requestJson: string, stack: string, phase: string): void
  /** As it was at the last delivery, in JSON. */
  budget(): string
  evaluate(code: string, file: string): Body
  locate(message: string, stack: string): string
}

/** What the thread tells the code in the sandbox. */
export interface Inside {
  start(): void
  deliver(call: number, valueJson: string, error?: string): void
  /** A promise was rejected with no handler, or has since got one. */
  rejected(promise: object, error: unknown, handled: boolean): void
  /** The script has run until it waits. */
  idle(): void
}

/** One execution of a script: the outermost, or a nested one. */
interface Frame {
  depth: number
  /** Put before the title of each of its phases. */
  prefix: string
  phase?: string
  ended?: true
  /** The calls that a nested one waits for, and leaves unfinished if it ends. */
  open?: Set<number>
  nested: Set<Frame>
}

/** A call that has no result yet. */
interface Waiting {
  frame: Frame
  stack: string
  resolve(value: Json): void
  reject(error: Error): void
}

/**
 * Makes a script ready to start.
 * This runs inside the sandbox, as its own source text, so it can use nothing from outside its body.
 */
export function launch(outside: Outside, launchJson: string): Inside {
  const { parse, stringify } = JSON
  const { script, args, limits, answered = 0 } = parse(launchJson) as Launch
  const waiting = new Map<number, Waiting>()
  const loaded = new Map<string, Promise<{ name: string; body: Body }>>()
  const unhandled = new Map<object, unknown>()
  let calls = 0

  const act = (what: Act) => outside.act(stringify(what))
  const titled = ({ prefix }: Frame, title: unknown) => `${prefix}${title}`.slice(0, 200)
  const budget = () => parse(outside.budget()) as Budget
  const never = () => new Promise<never>(() => {})

  /** Ends the run from outside the script, so that no `catch` can swallow it. */
  function refuse(message: string, code: Failure['code'] = 'invalid', stack = new Error().stack): Promise<never> {
    act({ type: 'fail', code, message, stack })
    return never()
  }

  /** What `JSON.stringify` would turn into `{}` without a word. */
  function faithful(_: string, value: unknown): unknown {
    if (value instanceof Promise) throw new TypeError('it holds a promise; is an `await` missing?')
    if (value instanceof Map) return Object.fromEntries(value)
    return value instanceof Set ? [...value] : value instanceof Error ? String(value) : value
  }

  function copy(value: unknown, what: string): Json | undefined {
    const json = encode(value, what)
    return json === undefined ? undefined : parse(json)
  }

  function encode(value: unknown, what: string): string | undefined {
    try {
      return stringify(value, faithful)
    } catch (error) {
      return void refuse(`${what} must be JSON: ${(error as Error).message}`, 'invalid', (error as Error).stack)
    }
  }

  function show(value: unknown): string {
    try {
      return typeof value === 'object' && !(value instanceof Error) ? stringify(value, faithful) : String(value)
    } catch {
      return Object.prototype.toString.call(value)
    }
  }

  function trace(frames: number): string {
    const usual = Error.stackTraceLimit
    Error.stackTraceLimit = frames
    const { stack = '' } = new Error()
    Error.stackTraceLimit = usual
    return stack
  }

  function call(frame: Frame, request: { op: string; [argument: string]: unknown }): Promise<unknown> {
    if (frame.ended) return never()
    // A trace is most of a call's cost. An agent that has a result needs none, since it cannot throw.
    const stack = request.op === 'agent' && calls < answered ? '' : trace(request.op === 'workflow' ? 10 : 4)
    const number = calls++
    const own = (request.options as { phase?: unknown } | undefined)?.phase
    const phase = own ? titled(frame, own) : frame.phase
    outside.call(encode(request, `The arguments of ${request.op}()`) ?? 'null', stack, phase ?? '')
    frame.open?.add(number)
    return new Promise((resolve, reject) => waiting.set(number, { frame, stack, resolve, reject }))
  }

  /** Runs every item at once. One that throws becomes null, and the throw is told, since it may be the script's bug. */
  function each<T>(name: string, items: T[], work: (item: T, index: number) => unknown): Promise<unknown[]> {
    if (items.length > limits.itemsPerCall) {
      const most = `${name}() takes at most ${limits.itemsPerCall} items (limits.itemsPerCall)`
      return refuse(`${most}, and was given ${items.length}. Split them into batches.`, 'limit')
    }
    const attempt = async (item: T, index: number) => {
      try {
        return await work(item, index)
      } catch (error) {
        warnOf(`Item ${index} of ${name}() threw, and is null.`, error)
        return null
      }
    }
    return Promise.all(Array.from(items, attempt))
  }

  function warnOf(what: string, error: unknown): void {
    const text = outside.locate(`${what} ${show(error)}`, stackOf(error)).slice(0, limits.resultChars)
    act({ type: 'log', level: 'warning', text })
  }

  /** Only when the script can go no further, since until then it may still await them. */
  function tellUnhandled(): void {
    for (const error of unhandled.values()) warnOf('Nothing awaited a promise that threw.', error)
    unhandled.clear()
  }

  const stackOf = (error: unknown) => (error instanceof Error ? String(error.stack) : '')
  const isFunction = (value: unknown) => typeof value === 'function'

  function parallel(thunks: (Promise<unknown> | (() => unknown))[]) {
    if (!Array.isArray(thunks) || !thunks.every((thunk) => isFunction(thunk) || thunk instanceof Promise))
      return refuse('parallel() takes an array of functions, such as items.map((item) => () => agent(...)).')
    return each('parallel', thunks, (thunk) => (thunk instanceof Promise ? thunk : thunk()))
  }

  function pipeline(items: unknown[], ...stages: Stage[]) {
    if (!Array.isArray(items) || !stages.every(isFunction))
      return refuse('pipeline() takes an array, and then a function (previous, item, index) for each stage.')
    return each('pipeline', items, async (item, index) => {
      let previous = item
      for (const stage of stages) previous = await stage(previous, item, index)
      return previous
    })
  }

  /** Each script is read once, however often it is called. */
  function load(workflow: unknown) {
    const key = show(workflow)
    const loading =
      loaded.get(key) ??
      call(outermost, { op: 'workflow', workflow }).then((code) => ({
        name: (code as Code).name,
        body: compile(code as Code),
      }))
    loaded.set(key, loading)
    return loading
  }

  async function nest(caller: Frame, workflow: unknown, given: unknown): Promise<unknown> {
    if (caller.depth >= limits.workflowNesting)
      return refuse(`Workflows nest at most ${limits.workflowNesting} deep (limits.workflowNesting).`, 'limit')
    const input = copy(given, 'The arguments of workflow()')
    const { name, body } = await load(workflow)
    if (caller.ended) return never()
    const frame = frameAt(caller.depth + 1, `${caller.prefix}${name} › `, caller.phase)
    caller.nested.add(frame)
    try {
      return copy(await body(globalsOf(frame, input))(), `The result of ${name}`) ?? null
    } finally {
      caller.nested.delete(frame)
      end(frame)
    }
  }

  function end(frame: Frame): void {
    frame.ended = true
    if (frame.open?.size) act({ type: 'abandon', calls: [...frame.open] })
    for (const number of frame.open ?? []) waiting.delete(number)
    for (const inner of frame.nested) end(inner)
  }

  function globalsOf(frame: Frame, args: Json | undefined) {
    const say =
      (level: 'info' | 'warning') =>
      (...values: unknown[]) =>
        act({ type: 'log', level, text: values.map(show).join(' ').slice(0, limits.resultChars) })
    const [log, warn] = [say('info'), say('warning')]
    return {
      ...{ args, parallel, pipeline, log },
      console: { log, info: log, debug: log, warn, error: warn },
      phase(title: unknown) {
        if (typeof title !== 'string' && typeof title !== 'number') return void refuse('phase() takes a title.')
        frame.phase = titled(frame, title)
        act({ type: 'phase', title: frame.phase })
      },
      budget: Object.freeze({
        get total() {
          return budget().total
        },
        spent: () => budget().spent,
        remaining: () => Math.max(0, (budget().total ?? Number.POSITIVE_INFINITY) - budget().spent),
      }),
      agent: (prompt: unknown, options: unknown) => call(frame, { op: 'agent', prompt, options }),
      sh: (command: unknown, options: unknown) => call(frame, { op: 'sh', command, options }),
      ask: (question: unknown, options: unknown) => call(frame, { op: 'ask', question, options }),
      goal: (objective: unknown, options: unknown) => call(frame, { op: 'goal', objective, options }),
      pause: (code: unknown, message: unknown) => call(frame, { op: 'pause', code, message }),
      gitDiff: (since: unknown) => call(frame, { op: 'gitDiff', since }),
      scratch: {
        write: (name: unknown, text: unknown) => call(frame, { op: 'scratch.write', name, text }),
        read: (name: unknown) => call(frame, { op: 'scratch.read', name }),
      },
      workflow: (workflow: unknown, given: unknown) => nest(frame, workflow, given),
    }
  }

  function frameAt(depth: number, prefix: string, phase?: string): Frame {
    return { depth, prefix, phase, open: depth ? new Set() : undefined, nested: new Set() }
  }

  /** The globals are the outer function's, so a script may use their names for its own variables. */
  function compile({ code, file }: Code): Body {
    return outside.evaluate(`(({${Object.keys(globals)}}) => async function () {'use strict'; ${code}\n})`, file)
  }

  const outermost = frameAt(0, '')
  const globals = globalsOf(outermost, args)
  Object.assign(globalThis, globals)

  return {
    start() {
      const running = compile(script)(globals)()
      running.then(tellUnhandled, tellUnhandled)
      running.then(
        (value) => act({ type: 'return', value: copy(value, 'The script’s result') }),
        (error) => refuse(show(error), 'script', stackOf(error)),
      )
    },
    deliver(number, valueJson, error) {
      const call = waiting.get(number)
      if (!call) return
      waiting.delete(number)
      call.frame.open?.delete(number)
      if (error === undefined) call.resolve(parse(valueJson))
      else call.reject(Object.assign(new Error(error), { stack: call.stack }))
    },
    rejected: (promise, error, handled) => void (handled ? unhandled.delete(promise) : unhandled.set(promise, error)),
    idle: () => void (waiting.size || tellUnhandled()),
  }
}
