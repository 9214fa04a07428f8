// What a script is given: its globals, among them `workflow()`, which gives a nested script globals of its own.
import type { Json } from '../../../kernel/values.ts'
import type { Budget, Code, ScriptBody } from '../protocol.ts'
import { call, end, type Frame, frameAt, titled } from './calls.ts'
import { parallel, pipeline } from './combinators.ts'
import { act, host, launch, never, parse, refuse } from './host.ts'
import { copy, show } from './json.ts'

const { limits } = launch
const outermost = frameAt(0, '')
const loaded = new Map<string, Promise<{ name: string; body: ScriptBody }>>()

export const globals = globalsOf(outermost, launch.args)

/** The globals are the outer function's parameters, so a script may use their names for its own variables. */
export function compile({ code, file }: Code): ScriptBody {
  return host.evaluate(`(({${Object.keys(globals)}}) => async function () {'use strict'; ${code}\n})`, file)
}

function globalsOf(frame: Frame, args: Json | undefined) {
  const say =
    (level: 'info' | 'warning') =>
    (...values: unknown[]) =>
      act({ type: 'log', level, text: values.map(show).join(' ').slice(0, limits.resultChars) })
  const budget = (): Budget => parse(host.budget())
  const [log, warn] = [say('info'), say('warning')]
  return {
    args,
    parallel,
    pipeline,
    log,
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
    limit: (name: unknown) => call(frame, { op: 'limit', name }),
    scratch: {
      write: (name: unknown, text: unknown) => call(frame, { op: 'scratch.write', name, text }),
      read: (name: unknown) => call(frame, { op: 'scratch.read', name }),
    },
    workflow: (workflow: unknown, given: unknown) => nest(frame, workflow, given),
  }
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
