import type { AnyNode, Expression, Node } from 'acorn'
import { isJsonObject, type Json } from '../../kernel/values.ts'
import type { Meta } from './types.ts'

/** Far below what would overflow the stack. */
const DEEPEST = 100

/** Throws an error about this part of the script. */
export type Refuse = (node: Node, message: string) => never

/** `meta` is read from the syntax tree and never evaluated, so listing workflows runs none of their code. */
export function readMeta(node: Expression, refuse: Refuse): Meta {
  const meta = literal(node, refuse)
  if (!isJsonObject(meta)) return refuse(node, '`meta` must be an object, such as { name: "audit" }.')
  const text = (key: string) => {
    const value = meta[key] ?? undefined
    return value === undefined || typeof value === 'string' ? value : refuse(node, `\`meta.${key}\` must be text.`)
  }
  const name = text('name')?.trim() || refuse(node, '`meta` needs a `name`.')
  const phases = meta.phases ?? []
  const titles = [phases].flat().map((phase) => (isJsonObject(phase) ? (phase.title ?? phase.name) : phase))
  if (!Array.isArray(phases) || !titles.every((title) => typeof title === 'string'))
    return refuse(node, '`meta.phases` must be a list such as [{ title: "Scan" }, { title: "Fix" }].')
  return { name, description: text('description'), whenToUse: text('whenToUse'), phases: titles }
}

function literal(given: Node, refuse: Refuse, depth = 0): Json {
  if (depth > DEEPEST) refuse(given, `\`meta\` may be nested ${DEEPEST} deep at most.`)
  const node = given as Expression
  const computed = (part: Node) =>
    refuse(part, '`meta` must be a literal, with no variable, call, spread or substitution.')
  const of = (part: Node | null) => literal(part ?? computed(node), refuse, depth + 1)
  switch (node.type) {
    case 'Literal':
      return node.regex || node.bigint ? computed(node) : (node.value as Json)
    case 'TemplateLiteral':
      return node.expressions.length ? computed(node) : (node.quasis[0]?.value.cooked ?? '')
    case 'UnaryExpression': {
      const number = of(node.argument)
      return node.operator === '-' && typeof number === 'number' ? -number : computed(node)
    }
    case 'BinaryExpression': {
      // Authors split a long description over lines with `+`.
      const pieces: Json[] = []
      let rest: AnyNode = node
      for (; rest.type === 'BinaryExpression' && rest.operator === '+'; rest = rest.left) pieces.push(of(rest.right))
      if (rest === node) return computed(node)
      pieces.push(of(rest))
      return pieces.every((piece) => typeof piece === 'string') ? pieces.reverse().join('') : computed(node)
    }
    case 'ArrayExpression':
      return node.elements.map(of)
    case 'ObjectExpression':
      return Object.fromEntries(
        node.properties.map((each) => {
          if (each.type !== 'Property' || each.computed) return computed(each)
          return [each.key.type === 'Identifier' ? each.key.name : of(each.key), of(each.value)]
        }),
      )
    default:
      return computed(node)
  }
}
