import { BatonError } from '../kernel/errors.ts'
import { type Failure, located } from './vm/protocol.ts'

const MESSAGE_CHARS = 2000

/** What scripts, and the models that write them, most often reach for. */
const HINTS: [RegExp, string][] = [
  [
    /\b(setTimeout|setInterval|setImmediate|sleep) is not defined/,
    "A script has no timers. To wait: await sh('sleep 5').",
  ],
  [
    /\b(require|process|fs|fetch|Buffer|Bun|Deno|__dirname) is not defined|could not load module/,
    'A script has no files, network or environment. Use args, sh() or agent().',
  ],
  [
    / of null|null to object/,
    'A failed agent gives null, and so does an item of parallel() or pipeline() that throws; args is undefined unless given.',
  ],
]

/** The error that ends a script. */
export function errorOf({ code, message, stack }: Failure): BatonError {
  const hint = code === 'script' && HINTS.find(([sign]) => sign.test(message))?.[1]
  const text = message.slice(0, MESSAGE_CHARS)
  return new BatonError(code, located(hint ? `${text}. ${hint}` : text, stack))
}

/** For the `catch` of a call: adds the call's line to a refusal of it. */
export const refuseAt =
  (stack: string) =>
  (error: unknown): never => {
    throw error instanceof BatonError ? new BatonError(error.code, located(error.message, stack)) : error
  }
