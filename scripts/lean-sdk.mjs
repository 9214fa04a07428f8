// An esbuild plugin that makes the bundled AI SDK cheaper to load and to call. It changes only what names refer to.
import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'

const STAND_INS = JSON.stringify(fileURLToPath(new URL('../src/models/lean.ts', import.meta.url)))
const PACKAGES = /node_modules[\\/](@ai-sdk[\\/][\w-]+|eventsource-parser)[\\/]dist[\\/].*\.js$/
const LEAN = /[\\/](provider-utils|openai-compatible)[\\/]dist[\\/]/

export const leanSdk = {
  name: 'lean-sdk',
  setup(build) {
    // The MCP client reads events with the same parser and needs real streams, so the SDK gets a copy of its own.
    build.onResolve({ filter: /^eventsource-parser\/stream$/ }, async ({ path, importer, kind, resolveDir }) =>
      LEAN.test(importer) ? { ...(await build.resolve(path, { kind, resolveDir })), suffix: '?lean' } : undefined,
    )
    build.onLoad({ filter: PACKAGES }, async ({ path, suffix }) => {
      // The object `z` drags in all of zod, with its fifty locales; a namespace is cut down to what is used.
      const code = (await readFile(path, 'utf8')).replace('import { z } from', 'import * as z from')
      const imports = `import { Headers, ReadableStream, TextDecoderStream, TransformStream } from ${STAND_INS};`
      return { contents: suffix || LEAN.test(path) ? imports + code : code }
    })
  },
}
