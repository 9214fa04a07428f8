import { OpenAIResponsesLanguageModel } from '@ai-sdk/openai/internal'
import type { Connection, Send } from '../providers.ts'
import { reusingHistory } from './history.ts'
import { forOpenAi, withValidHistory } from './tuning.ts'

export function connect({ id, baseURL, apiKey, fetch }: Connection): Send {
  const config = {
    provider: 'openai.responses',
    baseURL,
    url: () => `${baseURL}/responses`,
    headers: () => ({ authorization: `Bearer ${apiKey}` }),
  }
  const send = reusingHistory({ list: 'input' }, fetch, (fetch) => {
    const model = new OpenAIResponsesLanguageModel(id, { ...config, fetch })
    return { doStream: (call) => model.doStream(withValidHistory(call)) }
  })
  return (call, onPart) => send(forOpenAi(call), onPart)
}
