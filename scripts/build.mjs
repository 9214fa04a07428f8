// Bundles the package into dist/. Code that is imported with `import()` stays in chunks that load on demand.
import { chmodSync, rmSync } from 'node:fs'
import { build } from 'rolldown'
import { buildDashboard } from './build-dashboard.mjs'
import { leanSdk } from './lean-sdk.mjs'
import { writeLicences } from './licences.mjs'

// Apart, because the library exports all of zod, and the programs would pay to load it.
const BUNDLES = [
  [{ index: 'src/index.ts', testing: 'src/testing/index.ts' }],
  // A script starts sooner than a module.
  [{ baton: 'src/cli/launch.ts' }, { format: 'cjs', entryFileNames: '[name].cjs' }],
  // What the launcher loads. V8 can keep the compiled code of a script, but on Node 20 not that of a module.
  [{ main: 'src/cli/main.ts' }, { dir: 'dist/cli', format: 'cjs', chunkFileNames: '[name].js' }],
  [{ reaper: 'src/workspace/process/reaper.ts' }],
  [{ 'trace-worker': 'src/traces/worker.ts' }],
  [{ 'script-worker': 'src/workflows/vm/worker.ts' }, { format: 'cjs', entryFileNames: '[name].cjs' }],
  [{ 'script-guest': 'src/workflows/vm/guest/main.ts' }, { format: 'cjs', generatedCode: { symbols: false } }],
]

async function bundle([input, output]) {
  const built = await build({
    input,
    platform: 'node',
    transform: { target: 'node20.19' },
    external: ['better-sqlite3', '@vscode/ripgrep', 'pg'],
    plugins: [leanSdk],
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
    output: {
      dir: 'dist',
      chunkFileNames: 'chunks/[name]-[hash].js',
      comments: false,
      strict: true,
      dynamicImportInCjs: false,
      ...output,
    },
  })
  return built.output.flatMap(({ moduleIds = [] }) => moduleIds)
}

for (const folder of ['chunks', 'cli', 'compiled']) rmSync(`dist/${folder}`, { recursive: true, force: true })
const [page, ...inputs] = await Promise.all([buildDashboard(), ...BUNDLES.map(bundle)])
chmodSync('dist/baton.cjs', 0o755)
writeLicences([...Object.keys(page.metafile.inputs), ...inputs.flat()], 'dist/THIRD-PARTY-LICENCES.txt')
