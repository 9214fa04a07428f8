import * as z from 'zod'
import { BatonError } from '../kernel/errors.ts'
import type { Json, JsonSchema } from '../kernel/values.ts'
import type { Place } from '../workspace/types.ts'
import type { Services } from './services.ts'
import type { AgentTask, History } from './spec.ts'

/**
 * What a call does, which decides how it is scheduled and what happens to it after a crash.
 * - `read` changes nothing: it runs beside others, and is run again.
 * - `delegate` acts only through the kernel's verbs, under the call's key: it runs beside others, and is run again.
 * - `write` is anything else: it runs alone, after its intent is committed, and is never run twice.
 */
export type Effect = 'read' | 'delegate' | 'write'

export interface ToolContext {
  task: AgentTask
  services: Services
  place: Place
  /** The same each time that this call is run, and no other call's. */
  key: string
  signal: AbortSignal
  /** The caller's conversation up to its last completed step, for a fork. Absent for a vendor's agent. */
  history?: () => History
}

/** What a call gives the model. To fail, throw. */
export type ToolOutput = string | ToolReply

export interface ToolReply {
  text: string
  /** The tool has cut the text to size itself. */
  sized?: boolean
  endsTurn?: boolean
  /** Called as the result is logged, so that what it writes is committed with the result or not at all. */
  delivered?(): void
}

export interface Tool {
  name: string
  /** A function must give the same text for the whole of a run, so that the provider's cache holds. */
  description: string | (() => Promise<string>)
  inputSchema: JsonSchema
  effect: Effect
  /** Whether an agent gets it, if its own list allows. By default it does. */
  offered?(task: AgentTask): boolean
  /** Its `path` is the only file that it changes. */
  onlyPath?: true
  /** Runs before a `write` is committed to. It may wait for a person, or throw, and is run again after a crash. */
  authorize?(input: Record<string, Json>, context: ToolContext): Promise<void>
  run(input: Record<string, Json>, context: ToolContext): Promise<ToolOutput>
}

export interface ToolDefinition<Input extends z.ZodObject>
  extends Pick<Tool, 'name' | 'description' | 'offered' | 'onlyPath'> {
  input: Input
  /** By default `write`, which is safe for any tool. */
  effect?: Effect
  authorize?(input: z.output<Input>, context: ToolContext): Promise<void>
  run(input: z.output<Input>, context: ToolContext): Promise<ToolOutput> | ToolOutput
}

/** Makes a tool whose input is described to the model, validated and typed by one schema. */
export function defineTool<Input extends z.ZodObject>(definition: ToolDefinition<Input>): Tool {
  const { name, description, offered, onlyPath, input, effect = 'write', authorize, run } = definition
  let inputSchema: JsonSchema | undefined
  return {
    name,
    description,
    effect,
    offered,
    onlyPath,
    get inputSchema() {
      inputSchema ??= toJsonSchema(input)
      return inputSchema
    },
    authorize: authorize && (async (given, context) => authorize(parse(input, given), context)),
    run: async (given, context) => run(parse(input, given), context),
  }
}

function toJsonSchema(input: z.ZodObject): JsonSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    // The bounds that every integer has would be paid for in each request.
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum
    },
  })
  return schema as JsonSchema
}

function parse<Input extends z.ZodObject>(input: Input, given: Record<string, Json>): z.output<Input> {
  // Models fill optional parameters that they do not mean with null or "".
  const isBlank = (name: string, value: Json) =>
    (value === null || value === '') && input.shape[name]?.safeParse(undefined).success
  const meant = Object.fromEntries(Object.entries(given).filter(([name, value]) => !isBlank(name, value)))
  const parsed = input.safeParse(meant, { jitless: true })
  if (!parsed.success) throw new BatonError('invalid', `Invalid arguments:\n${z.prettifyError(parsed.error)}`)
  return parsed.data
}
