// Every step sends the whole history again, and converting it each time makes a long turn's cost grow with its square.
// In every protocol, the wire form of a reply and the messages after it depends on no earlier message. So old steps are
// converted once, in blocks. The SDK is given only the newest, and the blocks are put in front as the request goes out.
import type {
  LanguageModelV4CallOptions as Call,
  LanguageModelV4,
  LanguageModelV4Prompt as Prompt,
} from '@ai-sdk/provider'
import { type Fetch, type Outgoing, wellFormed } from '../http.ts'
import type { Send } from '../providers.ts'
import { readAll } from '../stream.ts'

/** Where a protocol has the messages in a request's body. */
interface Layout {
  list: string
  /** The system prompt is not in that list. */
  systemApart?: boolean
}

/** A block has at least this many messages. */
const BLOCK = 16
/** The SDK passes headers on to `fetch`, so one can name the call that a request belongs to. It is never sent. */
const TICKET = 'x-baton-history'

/** `create` makes the SDK's model, which must send with the `fetch` that it is given. */
export function reusingHistory(
  { list, systemApart }: Layout,
  fetch: Fetch,
  create: (fetch: Fetch) => Pick<LanguageModelV4, 'doStream'>,
): Send {
  /** By the content of a block's last message, so that a block lives as long as some history has it. */
  const blocks = new WeakMap<object, { messages: Prompt; bytes: Buffer }>()
  const handlers = new Map<string | undefined, (url: string, outgoing: Outgoing) => Promise<Response>>()
  let tickets = 0
  const model = create(((url: string, outgoing: Outgoing) => {
    const { [TICKET]: ticket, ...headers } = outgoing.headers
    return (handlers.get(ticket) ?? fetch)(url, { ...outgoing, headers })
  }) as Fetch)

  /** Calls the SDK, which gives its request to `handle` in place of `fetch`. */
  async function intercept(call: Call, handle: (url: string, outgoing: Outgoing) => Promise<Response>) {
    const ticket = String(++tickets)
    handlers.set(ticket, handle)
    try {
      return await model.doStream({ ...call, headers: { [TICKET]: ticket } })
    } finally {
      handlers.delete(ticket)
    }
  }

  /** The SDK has no common way to convert without sending, so the request is taken as it is about to go out. */
  async function convert(call: Call, messages: Prompt): Promise<Buffer> {
    const body = await new Promise((resolve, reject) => {
      const take = (_url: string, outgoing: Outgoing) => {
        resolve(outgoing.body)
        return Promise.reject(new Error('This request is not to be sent.'))
      }
      intercept({ ...call, prompt: messages, tools: undefined }, take).catch(reject)
    })
    const bytes = Buffer.from(wellFormed(`${JSON.stringify(JSON.parse(String(body))[list]).slice(1, -1)},`))
    blocks.set(Object(messages.at(-1)?.content), { messages, bytes })
    return bytes
  }

  function converted(messages: Prompt): Buffer | undefined {
    const block = blocks.get(Object(messages.at(-1)?.content))
    const same =
      block?.messages.length === messages.length &&
      block.messages.every(({ content }, n) => content === messages[n]?.content)
    return same ? block.bytes : undefined
  }

  async function start(call: Call) {
    const { prompt } = call
    const earlier: Buffer[] = []
    let from = 0
    for (const end of blockEnds(prompt)) {
      const messages = prompt.slice(from, end)
      earlier.push(converted(messages) ?? (await convert(call, messages)))
      from = end
    }
    if (!from) return model.doStream(call)

    const system = systemApart ? prompt.filter(({ role }) => role === 'system') : []
    return intercept({ ...call, prompt: [...system, ...prompt.slice(from)] }, (url, outgoing) => {
      const json = String(outgoing.body)
      const opening = `"${list}":[`
      const at = json.indexOf(opening) + opening.length
      return fetch(url, { ...outgoing, body: [json.slice(0, at), ...earlier, json.slice(at)] })
    })
  }

  return async (call, onPart) => readAll((await start(call)).stream.getReader(), onPart)
}

/** A block ends just before a reply. The last two steps are in no block, since their cache markers still move. */
function* blockEnds(prompt: Prompt): Iterable<number> {
  const lastReply = prompt.findLastIndex(({ role }) => role === 'assistant')
  for (let end = BLOCK; end < lastReply; end++) {
    if (prompt[end]?.role !== 'assistant' || prompt[end - 1]?.role === 'assistant') continue
    yield end
    end += BLOCK - 1
  }
}
