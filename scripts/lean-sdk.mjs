// A bundler plugin that makes the AI SDK and the catalogue of prices cheaper to load and to call.
// src/models/lean.test.ts checks that they give the same results with it as without.
import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { findProvider } from '@pydantic/genai-prices'

const STAND_INS = JSON.stringify(fileURLToPath(new URL('../src/models/lean.ts', import.meta.url)))
const SDK = /node_modules[\\/]@ai-sdk[\\/][\w-]+[\\/]dist[\\/].*\.js$|\?lean$/
const CATALOGUE = /node_modules[\\/]@pydantic[\\/]genai-prices[\\/]/
const PRICED_PROVIDERS = ['anthropic', 'openai', 'google', 'deepseek', 'xai', 'openrouter']

export const leanSdk = {
  name: 'lean-sdk',
  resolveId: {
    filter: { id: /^(@ai-sdk\/provider-utils|eventsource-parser\/stream)$/ },
    async handler(id, importer) {
      // Each provider pins its own release of the SDK's utilities. One copy serves them all.
      if (id.startsWith('@ai-sdk/')) return this.resolve(id, import.meta.filename)
      // The MCP client reads events with the same parser and needs real streams, so the SDK gets a copy of its own.
      return SDK.test(importer) ? `${(await this.resolve(id, importer)).id}?lean` : null
    },
  },
  load: {
    filter: { id: [SDK, CATALOGUE] },
    handler: (id) => (SDK.test(id) ? sdkModule(id.replace(/\?lean$/, '')) : catalogueModule()),
  },
}

/** Changes only what the module's names refer to. */
async function sdkModule(file) {
  const code = (await readFile(file, 'utf8'))
    // The object `z` drags in all of zod, with its fifty locales; a namespace is cut down to what is used.
    .replace('import { z } from', 'import * as z from')
    .replace('import { safeParseAsync } from "zod/v4"', `import { safeParseAsync } from ${STAND_INS}`)
  return `import { Headers, ReadableStream, TextDecoderStream, TransformStream } from ${STAND_INS};${code}`
}

/** What src/models/prices.ts reads of the catalogue's megabyte, as JSON that is parsed only for the provider in use. */
function catalogueModule() {
  const lists = PRICED_PROVIDERS.map((providerId) => {
    const models = findProvider({ providerId }).models
    const kept = models.map(({ match, context_window, prices }) => ({ match, context_window, prices }))
    return [providerId, JSON.stringify({ models: kept })]
  })
  return `const lists = ${JSON.stringify(Object.fromEntries(lists))}
    export const findProvider = ({ providerId }) => JSON.parse(lists[providerId])`
}
