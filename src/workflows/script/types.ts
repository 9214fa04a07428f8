// These are apart from the compiler, so that the package's public types do not import the parser's.
import type { Code } from '../vm/protocol.ts'

export type Meta = { name: string; description?: string; whenToUse?: string; phases: string[] }

export type Script = Code & Meta
