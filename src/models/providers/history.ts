// Every step sends the whole history again, and converting it each time makes a long turn's cost grow with its square.
// In Chat Completions a message's wire form depends on nothing else, so old messages are converted once, in blocks. The
// SDK is given only the newest, and the blocks are put in front of them as the request goes out.
import type { OpenAICompatibleChatLanguageModel } from '@ai-sdk/openai-compatible'
import type { LanguageModelV4Prompt as Prompt } from '@ai-sdk/provider'
import { encode, type Fetch, type Post } from '../http.ts'
import type { Send } from '../providers.ts'

const BLOCK = 32
/** The SDK passes headers on to `fetch`, so one can say which blocks go with a request. It is never sent. */
const TICKET = 'x-baton-history'
const MESSAGES = '"messages":['

export function reusingHistory(fetch: Fetch, create: (fetch: Fetch) => OpenAICompatibleChatLanguageModel): Send {
  /** By the content of a block's last message, so that a block lives as long as some history has it. */
  const blocks = new WeakMap<object, { messages: Prompt; bytes: Buffer }>()
  const waiting = new Map<string, Buffer[]>()
  let tickets = 0

  const model = create(((url: string, post: Post) => {
    const { [TICKET]: ticket = '', ...headers } = post.headers
    const earlier = waiting.get(ticket)
    if (!earlier) return fetch(url, post)
    const json = String(post.body)
    const at = json.indexOf(MESSAGES) + MESSAGES.length
    return fetch(url, { ...post, headers, body: [encode(json.slice(0, at)), ...earlier, encode(json.slice(at))] })
  }) as Fetch)

  function known(prompt: Prompt, start: number): Buffer | undefined {
    const block = blocks.get(keyOf(prompt, start))
    return block?.messages.every(({ content }, n) => content === prompt[start + n]?.content) ? block.bytes : undefined
  }

  async function convert(prompt: Prompt, start: number): Promise<Buffer> {
    const messages = prompt.slice(start, start + BLOCK)
    const { body } = await model.prepareRequest({ prompt: messages })
    const bytes = encode(`${JSON.stringify(body.messages).slice(1, -1)},`)
    blocks.set(keyOf(prompt, start), { messages, bytes })
    return bytes
  }

  return async (call) => {
    const { prompt } = call
    if (prompt.length <= BLOCK) return model.doStream(call)
    const earlier: Buffer[] = []
    let start = 0
    for (; start + BLOCK < prompt.length; start += BLOCK)
      earlier.push(known(prompt, start) ?? (await convert(prompt, start)))

    const ticket = String(++tickets)
    waiting.set(ticket, earlier)
    try {
      return await model.doStream({ ...call, prompt: prompt.slice(start), headers: { [TICKET]: ticket } })
    } finally {
      waiting.delete(ticket)
    }
  }
}

const keyOf = (prompt: Prompt, start: number): object => Object(prompt[start + BLOCK - 1]?.content)
