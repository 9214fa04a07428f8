// Imports run one way, from the first layer to the last. See docs/architecture.md.
const LAYERS = [
  ['cli'],
  ['mcp-server', 'acp-server', 'dashboard'],
  ['index.ts'],
  ['cluster'],
  ['library'],
  ['subagents', 'jobs', 'workflows', 'goals', 'vendors', 'mcp-client', 'traces'],
  ['agent'],
  ['models', 'workspace', 'store'],
  ['config', 'testing'],
  ['kernel', 'util'],
]

// The one exception: the library hands a queued run to the cluster, which is built on the library.
const UPWARDS = { library: ['cluster'] }

const anyOf = (parts) => `^src/(${parts.join('|')})(/|$)`

const downwardsOnly = LAYERS.flatMap((layer, index) =>
  layer.map((part) => ({
    name: `${part}-imports-only-lower-layers`,
    severity: 'error',
    from: { path: anyOf([part]) },
    to: { path: '^src/', pathNot: anyOf([part, ...LAYERS.slice(index + 1).flat(), ...(UPWARDS[part] ?? [])]) },
  })),
)

export default {
  forbidden: [
    ...downwardsOnly,
    {
      name: 'every-folder-has-a-layer',
      severity: 'error',
      from: { path: '^src/', pathNot: anyOf(LAYERS.flat()) },
      to: {},
    },
    {
      name: 'front-doors-go-through-the-library',
      severity: 'error',
      from: { path: anyOf([...LAYERS[0], ...LAYERS[1]]) },
      to: {
        path: anyOf(['cluster', ...LAYERS[5], 'agent', 'models', 'workspace', 'store']),
        dependencyTypesNot: ['type-only'],
      },
    },
    {
      name: 'one-machine-loads-no-cluster',
      severity: 'error',
      from: { path: anyOf(['index.ts', 'library']) },
      to: { path: anyOf(['cluster']), dependencyTypesNot: ['type-only', 'dynamic-import'] },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    includeOnly: '^src/',
    exclude: '\\.(test|cases)\\.ts$',
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
}
