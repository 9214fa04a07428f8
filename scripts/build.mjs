// Bundles the package into dist/. Code that is imported with `import()` stays in chunks that load on demand.
import { rmSync } from 'node:fs'
import { build } from 'esbuild'
import { buildDashboard } from './build-dashboard.mjs'
import { leanSdk } from './lean-sdk.mjs'
import { writeLicences } from './licences.mjs'

// Apart, because the library exports all of zod, and the programs would pay to load it.
const BUNDLES = [
  { baton: 'src/cli/main.ts' },
  { index: 'src/index.ts', testing: 'src/testing/index.ts' },
  { reaper: 'src/workspace/process/reaper.ts' },
  { 'trace-worker': 'src/traces/worker.ts' },
  { 'script-worker': 'src/workflows/vm/worker.ts' },
]

const bundle = (entryPoints) =>
  build({
    entryPoints,
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    external: ['better-sqlite3', '@vscode/ripgrep', 'pg', 'pg-boss'],
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    plugins: [leanSdk],
    metafile: true,
    logLevel: 'warning',
  })

rmSync('dist/chunks', { recursive: true, force: true })
const results = await Promise.all([...BUNDLES.map(bundle), buildDashboard()])
writeLicences(
  results.map(({ metafile }) => metafile),
  'dist/THIRD-PARTY-LICENCES.txt',
)
