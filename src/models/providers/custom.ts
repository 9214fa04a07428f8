import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider'
import { BatonError } from '../../kernel/errors.ts'
import { silence } from '../http.ts'
import type { LanguageModel, Send } from '../providers.ts'
import { readAll } from '../stream.ts'
import { forOpenAi, withCacheMarkers, withValidHistory } from './tuning.ts'

/** A caller's own model object. Its connection is out of reach, so its stream is watched for silence instead. */
export function adopt(object: LanguageModel, silenceMs: number): Send {
  if (!['v3', 'v4'].includes(object.specificationVersion))
    throw new BatonError(
      'unsupported',
      `The ${object.provider} model is from an AI SDK older than 6. Update its package.`,
    )
  const model = object as LanguageModelV4

  return async (call, onPart) => {
    const controller = new AbortController()
    /** The model may ignore its signal, so each wait for it also ends on silence or on an abort. */
    const within = <T>(work: PromiseLike<T>) =>
      new Promise<T>((resolve, reject) => {
        const settle = () => {
          clearTimeout(timer)
          call.abortSignal?.removeEventListener('abort', abort)
        }
        const fail = (error: unknown) => {
          settle()
          reject(error)
          controller.abort(error)
        }
        const abort = () => fail(call.abortSignal?.reason)
        const timer = setTimeout(() => fail(silence(silenceMs)), silenceMs)
        call.abortSignal?.addEventListener('abort', abort)
        work.then(resolve, fail).then(settle)
        if (call.abortSignal?.aborted) abort()
      })

    const { stream } = await within(model.doStream({ ...tuned(call, model.provider), abortSignal: controller.signal }))
    const reader = stream.getReader()
    return readAll({ read: () => within(reader.read()) }, onPart)
  }
}

function tuned(call: LanguageModelV4CallOptions, provider: string): LanguageModelV4CallOptions {
  if (provider.includes('anthropic')) return withCacheMarkers(withValidHistory(call))
  return provider === 'openai.responses' ? withValidHistory(forOpenAi(call)) : call
}
