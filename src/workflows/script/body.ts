import type { AnyNode, Program } from 'acorn'
import type { Refuse } from './meta.ts'

interface Edit {
  start: number
  end: number
  text: string
}

/** A module's text as the body of a function. No line moves. */
export function asFunctionBody(code: string, program: Program, refuse: Refuse): string {
  const edits = [...blankExports(code, program, refuse), ...markPatterns(program)].sort((a, b) => a.start - b.start)
  const pieces = edits.map(({ start, text }, index) => code.slice(edits[index - 1]?.end ?? 0, start) + text)
  return pieces.join('') + code.slice(edits.at(-1)?.end ?? 0)
}

function* blankExports(code: string, { body }: Program, refuse: Refuse): Iterable<Edit> {
  for (const statement of body) {
    if (statement.type === 'ImportDeclaration' || ('source' in statement && statement.source))
      refuse(
        statement,
        'A script cannot import. Use agent() or sh() to reach files, and workflow() for another script.',
      )
    if (statement.type === 'ExportDefaultDeclaration')
      refuse(statement, 'A script has no default export. Write its body at the top level, with `await` and `return`.')
    if (statement.type !== 'ExportNamedDeclaration') continue
    const [start, end] = [statement.start, statement.declaration?.start ?? statement.end]
    yield { start, end, text: `;${code.slice(start + 1, end).replace(/[^\n]/g, ' ')}` }
  }
}

/**
 * QuickJS records no position for destructuring, so `const { files } = null` would be blamed on an earlier line.
 * A `0;` before such a statement has a position on the same line.
 */
function* markPatterns(program: Program): Iterable<Edit> {
  const unpacks = (node: AnyNode | null) =>
    node?.type === 'VariableDeclaration' && node.declarations.some(({ id }) => id.type !== 'Identifier')
  const parts: object[] = [program]
  for (const part of parts) {
    // Only in a list of statements: the head of a loop has no room for another.
    if (Array.isArray(part)) for (const { start } of part.filter(unpacks)) yield { start, end: start, text: '0;' }
    for (const [key, value] of Object.entries(part))
      if (key !== 'loc' && typeof value === 'object' && value) parts.push(value)
  }
}
