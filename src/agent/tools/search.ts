import * as z from 'zod'
import { defineTool, type Tool, type ToolContext } from '../tool.ts'

const load = () => import('../../workspace/files/search.ts')
const searchIn = ({ place, signal, services }: ToolContext) => ({ place, signal, limits: services.settings.limits })

const pattern = z.string().min(1)
const path = z.string().optional()

const grep = defineTool({
  name: 'grep',
  description:
    'Search file contents with a ripgrep regex; (?i) ignores case. path is a file or folder, glob filters files. Skips what git ignores.',
  effect: 'read',
  input: z.object({ pattern, path, glob: z.string().optional() }),
  run: async ({ pattern, path, glob }, context) => ({
    text: await (await load()).grep(searchIn(context), pattern, path, glob),
    sized: true,
  }),
})

const glob = defineTool({
  name: 'glob',
  description: 'List files by pattern: *.ts (at any depth), src/**/*.{js,css}. Skips what git ignores.',
  effect: 'read',
  input: z.object({ pattern, path }),
  run: async ({ pattern, path }, context) => ({
    text: await (await load()).glob(searchIn(context), pattern, path),
    sized: true,
  }),
})

export const searchTools: Tool[] = [grep, glob]
