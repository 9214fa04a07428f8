import * as z from 'zod'
import { editFile } from '../../workspace/files/edit.ts'
import { readPage } from '../../workspace/files/read.ts'
import { listLines } from '../../workspace/files/replace.ts'
import { writeFile } from '../../workspace/files/write.ts'
import { defineTool, type Tool } from '../tool.ts'

const path = z.string()
const count = z.int().min(0).optional()

const read = defineTool({
  name: 'read',
  description:
    'Read a text file as numbered lines, or list a folder. offset is the first line (from 1), limit how many.',
  effect: 'read',
  input: z.object({ path, offset: count, limit: count, column: count }),
  run: async (request, { place, services, signal }) => ({
    text: await readPage(place, request, services.settings.limits.resultChars, signal),
    sized: true,
  }),
})

const write = defineTool({
  name: 'write',
  description: 'Create a file and its folders, or replace it whole. To change part of a file, use edit.',
  input: z.object({ path, content: z.string() }),
  onlyPath: true,
  run({ path, content }, { place }) {
    const { isNew, isTemporary } = writeFile(place, path, content)
    return `${isNew ? 'Created' : 'Replaced'} ${path}.${isTemporary ? ' It is private to this run, and goes when it stops.' : ''}`
  },
})

const edit = defineTool({
  name: 'edit',
  description:
    "Replace old_text with new_text in a file. old_text must match exactly, whitespace included and without read's line numbers, and only once unless all is set.",
  input: z.object({ path, old_text: z.string(), new_text: z.string(), all: z.boolean().optional() }),
  onlyPath: true,
  run({ path, old_text: oldText, new_text: newText, all }, { place, services }) {
    const lines = editFile(place, path, { oldText, newText, all }, services.settings.limits.editFileBytes)
    return `Edited ${path}${lines.length > 1 ? ` in ${lines.length} places,` : ''} at ${listLines(lines)}.`
  },
})

export const fileTools: Tool[] = [read, write, edit]
