// Bundles the package into dist/. Code that is imported with `import()` stays in chunks that load on demand.
import { existsSync } from 'node:fs'
import { build } from 'esbuild'

const entries = {
  baton: 'src/cli/main.ts',
  index: 'src/index.ts',
  testing: 'src/testing/index.ts',
  reaper: 'src/workspace/process/reaper.ts',
  'script-worker': 'src/workflows/vm/worker.ts',
}

await build({
  entryPoints: Object.fromEntries(Object.entries(entries).filter(([, file]) => existsSync(file))),
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: ['better-sqlite3', '@vscode/ripgrep', 'pg', 'pg-boss'],
  banner: {
    js: "import { createRequire as _createRequire } from 'node:module'; const require = _createRequire(import.meta.url);",
  },
  logLevel: 'warning',
})
