import * as z from 'zod'
import { LIMITS, type Limits } from '../kernel/limits.ts'
import { flagsSchema } from './flags.ts'

const names = z.record(z.string(), z.string())

const modelFacts = z.strictObject({
  contextWindow: z.int().positive().optional(),
  maxOutputTokens: z.int().positive().optional(),
  /** US dollars a million tokens. */
  price: z
    .strictObject({
      input: z.number().nonnegative(),
      output: z.number().nonnegative(),
      cacheRead: z.number().nonnegative().optional(),
      cacheWrite: z.number().nonnegative().optional(),
    })
    .optional(),
})

const role = z.strictObject({ model: z.string().optional(), agentType: z.string().optional() })
const roles = z.enum(['worker', 'planner', 'verifier', 'evaluator', 'strategist', 'summariser'])

const mcpServer = z.union([
  z.object({ command: z.string(), args: z.array(z.string()).optional(), env: names.optional() }),
  z.object({ url: z.string(), type: z.string().optional(), headers: names.optional() }),
])

/** `config.json`: a default for any flag, and what has no flag. */
export const configSchema = z.strictObject({
  ...flagsSchema.shape,
  /** Short names for models, such as `haiku`. */
  aliases: names.optional(),
  /** What the catalogue lacks or has wrong, by `provider/id`. */
  models: z.record(z.string(), modelFacts).optional(),
  goalRoles: z.partialRecord(roles, role).optional(),
  mcpServers: z.record(z.string(), mcpServer).optional(),
  /** More folders that a confined ACP agent may write. */
  acpFolders: z.array(z.string()).optional(),
  limits: z.partialRecord(z.enum(Object.keys(LIMITS) as (keyof Limits)[]), z.int().positive()).optional(),
})

export type Config = z.output<typeof configSchema>
