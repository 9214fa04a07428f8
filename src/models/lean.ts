// Stand-ins for what the AI SDK uses to send a request and read its events. The build puts them in scope of the SDK's
// own code and nowhere else (scripts/lean-sdk.mjs). Node's `Headers` loads all of its `fetch` on first use, and the web
// streams that a reply passes through cost more than all the rest of a request.
import { compile, type ZodType } from 'zod'

interface Controller<T> {
  enqueue(chunk: T): void
  close(): void
  error(reason: unknown): void
}

interface Source<T> {
  pull(controller: Controller<T>): unknown
  cancel?(reason: unknown): unknown
}

interface Transformer<In, Out> {
  start?(controller: Controller<Out>): unknown
  transform(chunk: In, controller: Controller<Out>): unknown
  flush?(controller: Controller<Out>): unknown
}

export class TransformStream<In, Out> {
  readonly transformer: Transformer<In, Out>

  constructor(transformer: Transformer<In, Out>) {
    this.transformer = transformer
  }
}

export class TextDecoderStream extends TransformStream<Uint8Array, string> {
  constructor() {
    const decoder = new TextDecoder()
    super({
      transform: (bytes, output) => output.enqueue(decoder.decode(bytes, { stream: true })),
      flush: (output) => output.enqueue(decoder.decode()),
    })
  }
}

/** A stream that is also its own controller and its one reader. It pulls from its source only when it is read. */
export class ReadableStream<T> implements Controller<T> {
  readonly #source: Source<T>
  readonly #queue: T[] = []
  #closed = false
  #failure?: { reason: unknown }

  constructor(source: Source<T>) {
    this.#source = source
  }

  enqueue(chunk: T): void {
    if (!this.#closed) this.#queue.push(chunk)
  }

  close(): void {
    this.#closed = true
  }

  error(reason: unknown): void {
    this.#closed = true
    this.#failure ??= { reason }
  }

  getReader(): this {
    return this
  }

  releaseLock(): void {}

  async read(): Promise<IteratorResult<T, undefined>> {
    if (!this.#queue.length) await this.#fill()
    return this.#queue.length ? { done: false, value: this.#queue.shift() as T } : { done: true, value: undefined }
  }

  async cancel(reason?: unknown): Promise<void> {
    this.#closed = true
    await this.#source.cancel?.(reason)
  }

  pipeThrough<Out>({ transformer }: TransformStream<T, Out>): ReadableStream<Out> {
    const piped = new ReadableStream<Out>({
      pull: async (output) => {
        const chunks = await this.#takeAll()
        for (const chunk of chunks) {
          const working = transformer.transform(chunk, output)
          if (working) await working
        }
        if (chunks.length) return
        await transformer.flush?.(output)
        output.close()
      },
      cancel: (reason) => this.cancel(reason),
    })
    transformer.start?.(piped)
    return piped
  }

  /** Both branches may be waiting at once, and then they share one pull. */
  tee(): ReadableStream<T>[] {
    let pulling: Promise<void> | undefined
    const feed = async () => {
      const chunks = await this.#takeAll()
      pulling = undefined
      for (const branch of branches) {
        for (const chunk of chunks) branch.enqueue(chunk)
        if (!chunks.length) branch.close()
      }
    }
    const source: Source<T> = {
      pull: () => (pulling ??= feed()),
      cancel: (reason) => branches.every((branch) => branch.#closed) && this.cancel(reason),
    }
    const branches = [new ReadableStream(source), new ReadableStream(source)]
    return branches
  }

  /** Waits until there is a chunk or the stream has ended. A failure is thrown once the chunks before it are read. */
  async #fill(): Promise<void> {
    try {
      while (!this.#queue.length && !this.#closed) await this.#source.pull(this)
    } catch (reason) {
      this.error(reason)
    }
    if (this.#queue.length || !this.#failure) return
    await this.cancel(this.#failure.reason).catch(() => {})
    throw this.#failure.reason
  }

  /** Empty only at the end of the stream. */
  async #takeAll(): Promise<T[]> {
    await this.#fill()
    return this.#queue.splice(0)
  }
}

/** The SDK gives it names in lower case. */
export class Headers extends Map<string, string> {
  constructor(headers: Record<string, string> = {}) {
    super(Object.entries(headers))
  }
}

/** Compiling a schema costs more than a short run spends on using it. */
const USES_BEFORE_COMPILING = 300
const validators = new WeakMap<ZodType, { uses: number; schema: ZodType }>()

/** The SDK checks each event of a reply with zod's slow, asynchronous parser, although none of its schemas needs that. */
export function safeParseAsync(schema: ZodType, value: unknown) {
  const validator = validators.get(schema) ?? { uses: 0, schema }
  if (++validator.uses === 1) validators.set(schema, validator)
  if (validator.uses === USES_BEFORE_COMPILING) validator.schema = compile(schema)
  return validator.schema.safeParse(value, { jitless: validator.uses < USES_BEFORE_COMPILING })
}
