// Text from models and commands. It only ever becomes text nodes: the page has no way to parse HTML.
import { Lexer, type MarkedToken, type Token } from 'marked'
import type { ComponentChildren } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { CONTROLS, compact, excerpt, isModestMarkdown } from '../../../library/words.ts'

const SHOWN_CHARS = 6000
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const COLOURS = /\u001b\[[0-?]*[@-~]/g

const plain = (text: string) => text.replace(COLOURS, '').replace(CONTROLS, '')

/** Text as it was written. Of a long one only the start is shown, until the person asks for more. */
export function Output({ text, tone = '' }: { text: string; tone?: string }) {
  const [limit, setLimit] = useState(SHOWN_CHARS)
  return (
    <>
      <pre class={`output ${tone}`}>{plain(excerpt(text, limit)).trimEnd()}</pre>
      {text.length > limit && (
        <button type="button" class="link" onClick={() => setLimit(limit * 10)}>
          Show more of {compact(text.length)} characters
        </button>
      )}
    </>
  )
}

export function Markdown({ text }: { text: string }) {
  const nodes = useMemo(() => parsed(plain(text)), [text])
  return nodes ? <div class="prose">{nodes}</div> : <Output text={text} />
}

function parsed(text: string): ComponentChildren {
  try {
    return isModestMarkdown(text) && nodesOf(Lexer.lex(text))
  } catch {
    // Nested deeper than the stack allows.
    return undefined
  }
}

const nodesOf = (tokens: Token[]): ComponentChildren => tokens.map((token) => nodeOf(token as MarkedToken))

/** A link shows where it leads and an image stays its source, so that a model can neither mislead nor fetch. */
function nodeOf(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space':
      return null
    case 'text':
      return token.tokens ? nodesOf(token.tokens) : token.raw
    case 'escape':
      return token.text
    case 'paragraph':
      return <p>{nodesOf(token.tokens)}</p>
    case 'heading':
      return <h4>{nodesOf(token.tokens)}</h4>
    case 'blockquote':
      return <blockquote>{nodesOf(token.tokens)}</blockquote>
    case 'strong':
      return <strong>{nodesOf(token.tokens)}</strong>
    case 'em':
      return <em>{nodesOf(token.tokens)}</em>
    case 'codespan':
      return <code>{token.text}</code>
    case 'code':
      return <pre class="output">{token.text}</pre>
    case 'hr':
      return <hr />
    case 'list':
      return token.ordered ? (
        <ol start={Number(token.start)}>{nodesOf(token.items)}</ol>
      ) : (
        <ul>{nodesOf(token.items)}</ul>
      )
    case 'list_item':
      return <li>{nodesOf(token.tokens)}</li>
    case 'link':
      return token.text === token.href ? token.href : [nodesOf(token.tokens), ` (${token.href})`]
    case 'table':
      return (
        <table>
          {[token.header, ...token.rows].map((cells, row) => (
            <tr key={row}>
              {cells.map(({ tokens }) => (row ? <td>{nodesOf(tokens)}</td> : <th>{nodesOf(tokens)}</th>))}
            </tr>
          ))}
        </table>
      )
    default:
      return token.raw
  }
}
