// A bundler plugin that makes the bundled AI SDK cheaper to load and to call. It changes only what names refer to.
import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'

const STAND_INS = JSON.stringify(fileURLToPath(new URL('../src/models/lean.ts', import.meta.url)))
const PACKAGES = /node_modules[\\/](@ai-sdk[\\/][\w-]+|eventsource-parser)[\\/]dist[\\/].*\.js(\?lean)?$/
const LEAN = /[\\/](provider-utils|openai-compatible)[\\/]dist[\\/]|\?lean$/

export const leanSdk = {
  name: 'lean-sdk',
  // The MCP client reads events with the same parser and needs real streams, so the SDK gets a copy of its own.
  resolveId: {
    filter: { id: /^eventsource-parser\/stream$/ },
    async handler(id, importer) {
      return LEAN.test(importer) ? `${(await this.resolve(id, importer)).id}?lean` : null
    },
  },
  load: {
    filter: { id: PACKAGES },
    async handler(id) {
      // The object `z` drags in all of zod, with its fifty locales; a namespace is cut down to what is used.
      const code = (await readFile(id.replace(/\?lean$/, ''), 'utf8')).replace(
        'import { z } from',
        'import * as z from',
      )
      const imports = `import { Headers, ReadableStream, TextDecoderStream, TransformStream } from ${STAND_INS};`
      return LEAN.test(id) ? imports + code : code
    },
  },
}
