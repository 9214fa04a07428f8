/** Baton's tools, each with the other names that agent files use for it, in lower case and without `_`. */
const OTHER_NAMES = {
  read: [],
  write: [],
  edit: ['multiedit'],
  grep: [],
  glob: ['ls', 'list'],
  bash: ['shell'],
  subagent: ['task', 'agent'],
  send_message: [],
  report: [],
  task_output: ['bashoutput'],
  task_list: [],
  task_stop: ['killshell', 'killbash'],
  apply_changes: [],
  workflow: [],
  update_goal: [],
}

const fold = (name: string) => name.toLowerCase().replaceAll('_', '')

const KNOWN = new Map(
  Object.entries(OTHER_NAMES).flatMap(([name, others]) => [name, ...others].map((each) => [fold(each), name] as const)),
)

/** Any other name stays as it is: it may be an MCP server's or a library user's, and if not it matches no tool. */
function batonName(name: string): string {
  const wholeServer = name.startsWith('mcp__') && name.split('__').length === 2 && !name.endsWith('*')
  return wholeServer ? `${name}__*` : (KNOWN.get(fold(name)) ?? name)
}

/** `Bash(git diff *)` is the tool `Bash`, and only some uses of it. */
function parse(written: string): { name: string; partial: boolean } {
  const [name = '', ...rest] = written.split('(')
  return { name: batonName(name.trim()), partial: rest.length > 0 && !/^\s*\*+\s*\)\s*$/.test(rest.join('(')) }
}

const unique = (names: string[]) => [...new Set(names.filter(Boolean))]

/** Whether an entry names only some uses of a tool, which Baton cannot tell from the others. */
export const isPartial = (written: string): boolean => parse(written).partial

/** Whether an entry is words, such as `all but Bash`, and not a name. */
export const isProse = (written: string): boolean => /\s/.test(parse(written).name)

const USES = String.raw`\((?:[^()]|\([^()]*\))*\)?`
const ENTRY = new RegExp(`(?:${USES}|[^,;\n(])+`, 'g')
const WORD = new RegExp(String.raw`[^\s(]+(?:\s*${USES})?`, 'g')

export const looksLikeTool = (word: string): boolean =>
  KNOWN.has(fold(parse(word).name)) || /^(mcp__|[A-Z][a-z]+[A-Z])/.test(word)

/** Splits a list at commas and lines, and at spaces only between names: `all but Bash` must not grant `Bash`. */
export function entriesIn(list: string): string[] {
  return (list.match(ENTRY) ?? []).flatMap((written) => {
    const entry = written.replace(/^\s*-\s|["'[\]]/g, '').trim()
    const words = entry.match(WORD) ?? []
    return words.every(looksLikeTool) ? words : [entry]
  })
}

/** The tools that a list grants. An entry for some uses of a tool grants nothing. */
export const toolNames = (list: readonly string[]): string[] =>
  unique(list.filter((each) => !isPartial(each)).map((each) => parse(each).name))

/** The tools that a list forbids: each that it mentions, and whole even if the entry is for some uses. */
export const forbiddenToolNames = (list: readonly string[]): string[] =>
  unique(list.flatMap((entry) => entry.match(WORD) ?? []).map((word) => parse(word).name))
