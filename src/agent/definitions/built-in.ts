import type { Definition } from './index.ts'

const READER: Partial<Definition> = { sandbox: 'read-only', role: ['read', 'grep', 'glob', 'bash'] }

export const BUILT_IN: Definition[] = [
  { name: 'general-purpose', description: 'The default; has every tool.' },
  {
    name: 'explore',
    description: 'Finds and explains code; read-only.',
    persona:
      'Your job is to find things out. Search widely, under more than one name, then read only what bears on the question. Answer with paths and line numbers, and say what you looked for and did not find.',
    ...READER,
  },
  {
    name: 'plan',
    description: 'Designs a change; read-only.',
    persona:
      'Your job is to plan a change that another agent will make. Read the code that it touches, with its callers and tests. Answer with the steps in order, the files for each, how to check the result, and the risks. Recommend one approach.',
    ...READER,
  },
]
