// Claude Code adds up the permissions of all its settings files, so one `allow` or `excludedCommands` in the user's would
// undo the ceiling. In a sandbox it therefore loads none of them, and is handed their content without the grants.
import path from 'node:path'
import * as z from 'zod'
import { readJson } from '../../config/files.ts'
import { isJsonObject, type Json } from '../../kernel/values.ts'

export type Settings = { [key: string]: Json | undefined }

/** Parsing keeps, of these two sections, only what forbids. */
const withoutGrants = z.looseObject({
  permissions: z
    .object({ deny: z.array(z.string()), ask: z.array(z.string()) })
    .partial()
    .optional(),
  sandbox: z
    .object({ filesystem: z.object({ denyRead: z.array(z.string()), denyWrite: z.array(z.string()) }).partial() })
    .partial()
    .optional(),
})

export const claudeHome = (env: NodeJS.ProcessEnv): string =>
  env.CLAUDE_CONFIG_DIR || path.join(env.HOME ?? '', '.claude')

/** The user's settings, such as their login helper, model and hooks, and over them those of a trusted `project`. */
export function ownSettings(env: NodeJS.ProcessEnv, project?: string): Settings {
  const names = project
    ? ['settings.json', 'settings.local.json'].map((name) => path.join(project, '.claude', name))
    : []
  const files = [path.join(claudeHome(env), 'settings.json'), ...names]
  return files.map((file) => (readJson(file, withoutGrants) ?? {}) as Settings).reduce(layered)
}

/** As Claude Code lays one file over another: lists add up. */
export function layered(under: Settings, over: Settings): Settings {
  const merge = (below: Json | undefined, above: Json | undefined) => {
    if (Array.isArray(below) && Array.isArray(above)) return [...below, ...above]
    return isJsonObject(below) && isJsonObject(above) ? layered(below, above) : above
  }
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merge(under[key], value)])),
  }
}
