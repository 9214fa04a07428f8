import * as z from 'zod'
import { EFFORTS, SANDBOX_MODES } from '../../kernel/scope.ts'
import { readPage } from './front-matter.ts'
import type { Definition } from './index.ts'
import { lostRestriction } from './lost-restriction.ts'
import { entriesIn, forbiddenToolNames, isPartial, isProse, toolNames } from './tool-names.ts'

const DESCRIPTION_CHARS = 240

const text = z.string({ error: 'must be text' }).trim()

function oneOf<const Choices extends readonly string[]>(choices: Choices, others: Record<string, string> = {}) {
  const meant = (given: string) => others[given] ?? given
  const error = `must be one of ${choices.join(', ')}`
  return text.toLowerCase().transform(meant).pipe(z.enum(choices, { error }))
}

/** A key with no value counts as absent. */
const optional = <T>(schema: z.ZodType<T>) => z.preprocess((value) => value || undefined, schema.optional())

/** Any of its forms, as the entries that it turns on and, if it is a map, those that it turns off. */
const toolList = z
  .union(
    [
      z.union([z.string(), z.null(), z.array(z.string())]).transform((list) => ({
        on: entriesIn([list ?? []].flat().join('\n')),
        off: [],
      })),
      z.record(z.string(), z.unknown()).transform((map) => {
        const isOn = (name: string) => /^(true|yes|on|allow)$/i.test(String(map[name]))
        return { on: Object.keys(map).filter(isOn), off: Object.keys(map).filter((name) => !isOn(name)) }
      }),
    ],
    { error: 'must be a list of names, such as `Read, Grep`' },
  )
  .optional()

const fieldsSchema = z.object({
  name: optional(text),
  // `[Short text]` and `Use for: reviews` on a line of its own are structures to YAML, and prose to their writer.
  description: z.preprocess(
    (value) => (value && typeof value === 'object' ? JSON.stringify(value) : value || ''),
    text,
  ),
  model: optional(text),
  effort: optional(oneOf(EFFORTS, { max: 'xhigh' })),
  tools: toolList,
  allowedtools: toolList,
  disallowedtools: toolList,
  maxturns: optional(text.regex(/^[1-9]\d*$/, { error: 'must be a whole number of at least 1' }).transform(Number)),
  isolation: optional(oneOf(['worktree', 'none'])),
  sandbox: optional(oneOf(SANDBOX_MODES)),
  permissionmode: optional(text),
  readonly: optional(oneOf(['true', 'false'], { yes: 'true', no: 'false' })),
  provider: optional(text),
})

const KEYS = Object.keys(fieldsSchema.shape)

type Fields = z.output<typeof fieldsSchema>

/** A file that has a name, and cannot be used. */
export interface Unusable {
  name: string
  cause: string
}

/** Reads an agent file, whose name is `fallbackName` unless it gives one. Throws if it has no front matter. */
export function parseDefinition(source: string, fallbackName: string): Definition | Unusable {
  const page = readPage(source, KEYS)
  const { fields, body } = page
  const { data, error } = fieldsSchema.safeParse(Object.fromEntries(fields), { jitless: true })
  const name = text.safeParse(fields.get('name')).data || fallbackName
  if (!data)
    return { name, cause: error.issues.map(({ path, message }) => `\`${String(path[0])}\` ${message}`).join('; ') }
  const lost = lostRestriction(page, KEYS)
  if (lost) return { name, cause: lost }

  const { tools, disallowedTools, notes } = restrictionsOf(data)
  if (fields.has('hooks')) notes.push('Its hooks are not run.')
  return {
    name,
    description: summary(data.description),
    persona: body || undefined,
    model: data.model?.toLowerCase() === 'default' ? undefined : data.model,
    effort: data.effort,
    tools,
    disallowedTools,
    maxTurns: data.maxturns,
    isolation: data.isolation === 'worktree' ? data.isolation : undefined,
    sandbox: /^\W*plan\b/i.test(data.permissionmode ?? '') || data.readonly === 'true' ? 'read-only' : data.sandbox,
    provider: data.provider,
    notes,
  }
}

function restrictionsOf({ tools, allowedtools, disallowedtools }: Fields) {
  const { on, off } = tools ?? allowedtools ?? { on: ['*'], off: [] }
  const forbidden = [...off, ...(disallowedtools?.on ?? []), ...(disallowedtools?.off ?? [])]
  const grantsAll =
    on.includes('*') || /^(all|all tools|inherit)$/i.test(on.join(' ')) || (!on.length && off.length > 0)
  const notes = [
    ...on.filter(isPartial).map((entry) => `${entry} grants nothing: Baton cannot limit a tool to some uses.`),
    ...on
      .filter((entry) => !grantsAll && isProse(entry))
      .map((entry) => `"${entry}" is not a tool, and grants nothing.`),
    ...forbidden.filter(isPartial).map((entry) => `${entry} forbids the whole tool.`),
  ]
  return {
    tools: grantsAll ? undefined : toolNames(on),
    disallowedTools: forbidden.length ? forbiddenToolNames(forbidden) : undefined,
    notes,
  }
}

/** Each request of an agent that can delegate pays for every description, so examples and the like are left out. */
function summary(description: string): string {
  const [opening = ''] = description.replaceAll('\\n', '\n').split(/(?<=\S)\s*(?:\bExamples?:\s*)?<example>/i)
  const line = [...opening.replace(/\s+/g, ' ').trim()]
  return line.length > DESCRIPTION_CHARS ? `${line.slice(0, DESCRIPTION_CHARS - 1).join('')}…` : line.join('')
}
