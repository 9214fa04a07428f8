// Bundles the dashboard's page into dist/dashboard, with its font, so that it asks nothing of any other site.
import { build } from 'esbuild'

const PAGE = 'src/dashboard/page'

export function buildDashboard() {
  return build({
    entryPoints: ['main.tsx', 'styles/main.css', 'index.html', 'icon.svg'].map((name) => `${PAGE}/${name}`),
    outdir: 'dist/dashboard',
    entryNames: '[name]',
    assetNames: '[name]',
    loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox120', 'safari17.5'],
    metafile: true,
    logLevel: 'warning',
  })
}
