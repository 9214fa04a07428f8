// An exchange as Claude Code's flags, settings and environment.

import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { listed } from '../../agent/toolset.ts'
import { shellWord } from '../../util/shell.ts'
import { textAt } from '../../workspace/paths.ts'
import { gitVariables } from '../../workspace/sandbox/environment.ts'
import { type Fences, keysOf, writableCaches } from '../permissions.ts'
import type { Invocation } from '../program.ts'
import { BRIDGE_NAME, type Endpoint, type Exchange, LONGEST_CALL_MS, TOKEN_VARIABLE } from '../vendor.ts'
import { claudeHome, layered, ownSettings, type Settings } from './own-settings.ts'
import { confinement, SECRETS } from './permissions.ts'
import { excludesFile } from './placeholders.ts'

/** Claude Code's tools, by the name of Baton's tool that does the same. */
const EQUIVALENTS: Record<string, string[]> = {
  read: ['Read'],
  write: ['Write'],
  edit: ['Edit', 'NotebookEdit'],
  grep: ['Grep'],
  glob: ['Glob'],
  bash: ['Bash'],
}
const FILE_TOOLS = ['Read', 'Write', 'Edit', 'NotebookEdit', 'Grep', 'Glob']

export function invocationOf(exchange: Exchange, fences: Fences | undefined): Invocation {
  const { task, place, session, model, bridge, trusted } = exchange
  const tools = toolsOf(exchange)
  const { effort } = task.scope
  const instructions = [exchange.instructions, ...unreadGuides(exchange)].filter(Boolean).join('\n\n')
  const flags = {
    'output-format': 'stream-json',
    'setting-sources': fences ? '' : trusted ? 'user,project,local' : 'user',
    // It refuses `bypassPermissions` as root, so full access is a list of all that is allowed.
    'permission-mode': place.mode === 'read-only' ? 'dontAsk' : 'acceptEdits',
    'permission-prompts': 'none',
    tools: tools.join(','),
    settings: privateFile(exchange, 'json', JSON.stringify(settingsOf(exchange, tools, fences))),
    'mcp-config': bridge && mcpConfig(bridge),
    'append-system-prompt-file': privateFile(exchange, 'md', instructions),
    resume: session,
    model,
    effort: effort === 'none' || effort === 'minimal' ? 'low' : effort,
  }
  const given = Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`))
  // It starts sooner if it need not look for skills and commands, which only the Skill tool could use.
  const skills = tools.includes('Skill') ? [] : ['--disable-slash-commands']
  return {
    args: ['--print', '--verbose', '--include-partial-messages', '--strict-mcp-config', ...skills, ...given],
    env: environmentOf(exchange, fences),
  }
}

function environmentOf(exchange: Exchange, fences: Fences | undefined): NodeJS.ProcessEnv {
  const always = {
    ...keysOf(exchange.services),
    // Its background work would end with the process, and so with the turn.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    // This would make all of /tmp and /home writable, and leave files in the workspace.
    CLAUDE_CODE_SUBPROCESS_ENV_SCRUB: undefined,
    // Otherwise the model would have to search for Baton's tools.
    ENABLE_TOOL_SEARCH: 'false',
    // The bridge speaks only the revisions that begin with `initialize`, so trying a newer one first is wasted time.
    MCP_PROTOCOL_NEGOTIATION: 'legacy',
    MCP_TOOL_TIMEOUT: String(LONGEST_CALL_MS),
  }
  if (!fences) return { ...always, CLAUDE_ENV_FILE: scriptThatDropsSecrets(exchange) }
  return {
    ...always,
    ...writableCaches(fences),
    ...gitVariables(exchange.services.env, { 'core.excludesFile': excludesFile(exchange) }),
    CLAUDE_CODE_TMPDIR: fences.temp,
  }
}

/** Claude Code fills the token in from its environment. */
function mcpConfig({ url }: Endpoint): string {
  const headers = { Authorization: `Bearer \${${TOKEN_VARIABLE}}` }
  return JSON.stringify({ mcpServers: { [BRIDGE_NAME]: { type: 'http', url, headers } } })
}

/** Never its own delegation, schedules or worktrees: those would slip past the run's ledger, limits and log. */
function toolsOf({ task, place, services, baseTools }: Exchange): string[] {
  const { tools, withoutTools = [] } = task.spec
  const isOpen = place.mode === 'full-access'
  const web = isOpen || services.settings.network ? ['WebFetch', 'WebSearch'] : []
  // An agent that may run commands can reach the web anyway.
  const isGranted = (name: string) =>
    !listed(withoutTools, name) && (baseTools.includes('bash') || tools?.includes(name))
  const others = [...web, ...(isOpen ? ['Skill'] : [])].filter(isGranted)
  return [...baseTools.flatMap((name) => EQUIVALENTS[name] ?? []), ...others]
}

/** The guides that Claude Code will not read: it finds a `CLAUDE.md` only where it loads the settings beside it. */
function unreadGuides({ place, services, trusted, guides }: Exchange): string[] {
  if (place.mode === 'full-access') return trusted ? [] : [guides]
  return [services.workspace.preview(textAt(path.join(claudeHome(services.env), 'CLAUDE.md')) ?? ''), guides]
}

function settingsOf(exchange: Exchange, tools: string[], fences: Fences | undefined): Settings {
  // Allowing a file tool by name would allow it on every path.
  const allow = [`mcp__${BRIDGE_NAME}`, ...tools.filter((name) => !fences || !FILE_TOOLS.includes(name))]
  // Other sessions of Claude Code could otherwise message the agent, past its inbox and its log.
  const always = { crossSessionInbound: 'refuse', permissions: { allow } }
  if (!fences) return always
  const theirs = ownSettings(exchange.services.env, exchange.trusted ? exchange.place.cwd : undefined)
  return [always, confinement(exchange, fences)].reduce(layered, theirs)
}

/** With no sandbox to keep keys from its commands, this runs before each of them. */
function scriptThatDropsSecrets(exchange: Exchange): string {
  const users = exchange.services.env.CLAUDE_ENV_FILE
  const theirs = users ? `. ${shellWord(users)}\n` : ''
  return privateFile(exchange, 'sh', `${theirs}unset ${SECRETS.join(' ')}\n`)
}

function privateFile({ services, task }: Exchange, extension: string, content: string): string {
  const file = services.workspace.privatePath(`claude-${task.id}.${extension}`)
  writeFileSync(file, content, { mode: 0o600 })
  return file
}
