// Bundles the dashboard's page into dist/dashboard, with its font, so that it asks nothing of any other site.
import { copyFile } from 'node:fs/promises'
import { build } from 'esbuild'

const PAGE = 'src/dashboard/page'

export async function buildDashboard() {
  await build({
    entryPoints: ['main.tsx', 'styles/main.css', 'index.html', 'icon.svg'].map((name) => `${PAGE}/${name}`),
    outdir: 'dist/dashboard',
    entryNames: '[name]',
    assetNames: '[name]',
    loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox120', 'safari17.5'],
    logLevel: 'warning',
  })
  await copyFile('node_modules/@fontsource-variable/inter/LICENSE', 'dist/dashboard/font-licence.txt')
}
