import path from 'node:path'
import { type Position, type Program, parse } from 'acorn'
import { BatonError, messageOf } from '../../kernel/errors.ts'
import type { Limits } from '../../kernel/limits.ts'
import { asFunctionBody } from './body.ts'
import { type Refuse, readMeta } from './meta.ts'
import type { Meta, Script } from './types.ts'

/** The endings of a script's file name. */
export const SCRIPT_ENDING = /(\.workflow)?\.m?[jt]s$/i

export const nameOfFile = (file: string): string => path.basename(file).replace(SCRIPT_ENDING, '').normalize()

export function checkSize(bytes: number, file: string, { scriptBytes }: Limits): void {
  if (bytes <= scriptBytes) return
  const most = `a script may have ${scriptBytes / 2 ** 20} MiB (limits.scriptBytes)`
  throw new BatonError('limit', `${file} has ${bytes} bytes, and ${most}. Keep data in files, or pass it as args.`)
}

/** Checks a script, and gives it as the sandbox runs it. `file` is what errors call it. */
export async function compile(source: string, limits: Limits, file?: string): Promise<Script> {
  const shown = file ?? 'script'
  checkSize(Buffer.byteLength(source), shown, limits)
  const refuseAt = ({ line, column }: Position, message: string): never => {
    throw new BatonError('invalid', `${shown}, line ${line}, column ${column + 1}: ${message}`)
  }
  const text = source
    .replace(/^\uFEFF/, '')
    .replace(/^#!/, '//')
    .replace(/\r\n?/g, '\n')
  if (!text.trim()) throw new BatonError('invalid', `${shown} is empty.`)

  const { code, program } = await parseEither(text, file).catch((error: Error & { loc?: Position }) => {
    // The parsers count columns from 0 and from 1, and both put the place in the message too.
    const { line, column } = error.loc ?? { line: 1, column: 0 }
    const message = messageOf(error).replace(/\.? \(\d+:\d+\)$/, '')
    return refuseAt({ line, column: 'raisedAt' in error ? column : column - 1 }, `Syntax error: ${message}.`)
  })
  const refuse: Refuse = (node, message) => refuseAt(node.loc?.start ?? { line: 1, column: 0 }, message)
  const meta = metaOf(program, refuse) ?? { name: file ? nameOfFile(file) : 'inline', phases: [] }
  return { ...meta, file: shown, code: asFunctionBody(code, program, refuse) }
}

/** A script that comes with no file name may be in either language. */
async function parseEither(text: string, file?: string): Promise<{ code: string; program: Program }> {
  if (file) return /ts$/i.test(file) ? parseTypeScript(text) : parseJavaScript(text)
  try {
    return parseJavaScript(text)
  } catch {
    return parseTypeScript(text)
  }
}

function parseJavaScript(code: string) {
  const options = { sourceType: 'module', allowReturnOutsideFunction: true, locations: true } as const
  return { code, program: parse(code, { ecmaVersion: 'latest', ...options }) }
}

const parseTypeScript = async (text: string) => parseJavaScript((await import('./typescript.ts')).withoutTypes(text))

function metaOf({ body }: Program, refuse: Refuse): Meta | undefined {
  for (const statement of body) {
    if (statement.type !== 'ExportNamedDeclaration' || statement.declaration?.type !== 'VariableDeclaration') continue
    const meta = statement.declaration.declarations.find(({ id }) => id.type === 'Identifier' && id.name === 'meta')
    if (meta) return readMeta(meta.init ?? refuse(meta, '`meta` needs a value.'), refuse)
  }
  return undefined
}
