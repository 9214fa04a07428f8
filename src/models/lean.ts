// Stand-ins for the web classes with which the AI SDK sends a request and reads its events. The build puts them in scope
// of the SDK's own code and nowhere else (scripts/lean-sdk.mjs). Node's `Headers` loads all of its `fetch` on first use,
// and the five web streams that a reply passes through cost more than all the rest of a request.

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

/** It has one reader, which makes one read at a time, and it pulls only when asked. */
export class ReadableStream<T> {
  readonly #source: Source<T>
  readonly #queue: T[] = []
  #closed = false
  #failure?: { reason: unknown }
  readonly #controller: Controller<T> = {
    enqueue: (chunk) => this.#queue.push(chunk),
    close: () => {
      this.#closed = true
    },
    error: (reason) => {
      this.#closed = true
      this.#failure ??= { reason }
    },
  }

  constructor(source: Source<T>) {
    this.#source = source
  }

  getReader(): this {
    return this
  }

  releaseLock(): void {}

  async read(): Promise<IteratorResult<T, undefined>> {
    try {
      while (!this.#queue.length && !this.#closed) await this.#source.pull(this.#controller)
    } catch (reason) {
      this.#controller.error(reason)
      await this.cancel(reason).catch(() => {})
    }
    if (this.#queue.length) return { done: false, value: this.#queue.shift() as T }
    if (this.#failure) throw this.#failure.reason
    return { done: true, value: undefined }
  }

  async cancel(reason?: unknown): Promise<void> {
    this.#closed = true
    await this.#source.cancel?.(reason)
  }

  pipeThrough<Out>(next: TransformStream<T, Out> | globalThis.TransformStream<T, Out>) {
    if (!(next instanceof TransformStream)) return this.#real().pipeThrough(next)
    const { transformer } = next
    const piped: ReadableStream<Out> = new ReadableStream<Out>({
      pull: async (output) => {
        const { done, value } = await this.read()
        await (done ? transformer.flush?.(output) : transformer.transform(value, output))
        if (done) output.close()
      },
      cancel: (reason) => this.cancel(reason),
    })
    transformer.start?.(piped.#controller)
    return piped
  }

  tee() {
    return this.#real().tee()
  }

  /** For providers that do more with a stream than read and transform it. */
  #real(): globalThis.ReadableStream<T> {
    return new globalThis.ReadableStream<T>({
      pull: async (output) => {
        const { done, value } = await this.read()
        if (done) output.close()
        else output.enqueue(value)
      },
      cancel: (reason) => this.cancel(reason),
    })
  }
}

/** The SDK gives it names in lower case. */
export class Headers extends Map<string, string> {
  constructor(headers: Record<string, string> = {}) {
    super(Object.entries(headers))
  }
}
