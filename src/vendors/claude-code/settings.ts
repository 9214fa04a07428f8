// A job as Claude Code's flags and settings. Its sandbox holds its commands, and its permission rules its file tools.
import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { listed } from '../../agent/toolset.ts'
import { KEY_VARIABLES } from '../../models/keys.ts'
import { entryAt, textAt } from '../../workspace/paths.ts'
import { environmentOf, type Fences, fencesOf } from '../permissions.ts'
import { BRIDGE_NAME, type Job, LONGEST_CALL_MS, TOKEN_VARIABLE } from '../vendor.ts'
import { claudeHome, layered, ownSettings } from './own-settings.ts'
import { hideFromGit } from './placeholders.ts'

const SECRETS = [...KEY_VARIABLES, TOKEN_VARIABLE]

const EQUIVALENTS: Record<string, string[]> = {
  read: ['Read'],
  write: ['Write'],
  edit: ['Edit', 'NotebookEdit'],
  grep: ['Grep'],
  glob: ['Glob'],
  bash: ['Bash'],
}
const FILE_TOOLS = ['Read', 'Write', 'Edit', 'NotebookEdit', 'Grep', 'Glob']

export async function invocationOf(job: Job): Promise<{ args: string[]; env: NodeJS.ProcessEnv }> {
  const { task, place, session, model, bridge, trusted } = job
  const fences = place.mode === 'full-access' ? undefined : fencesOf(job)
  const tools = toolsOf(job)
  const { effort } = task.scope
  const headers = { Authorization: `Bearer \${${TOKEN_VARIABLE}}` }
  const instructions = [job.instructions, ...unreadGuides(job)].filter(Boolean).join('\n\n')
  const flags = {
    'output-format': 'stream-json',
    'setting-sources': fences ? '' : trusted ? 'user,project,local' : 'user',
    // It refuses `bypassPermissions` as root, so full access is a list of all that is allowed.
    'permission-mode': place.mode === 'read-only' ? 'dontAsk' : 'acceptEdits',
    'permission-prompts': 'none',
    tools: tools.join(','),
    settings: privateFile(job, 'json', JSON.stringify(settingsOf(job, tools, fences))),
    'mcp-config':
      bridge && JSON.stringify({ mcpServers: { [BRIDGE_NAME]: { type: 'http', url: bridge.url, headers } } }),
    'append-system-prompt-file': privateFile(job, 'md', instructions),
    resume: session,
    model,
    effort: effort === 'none' || effort === 'minimal' ? 'low' : effort,
  }
  const given = Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`))
  return {
    args: ['--print', '--verbose', '--include-partial-messages', '--strict-mcp-config', ...given],
    env: {
      ...environmentOf(job, fences),
      ...(fences && (await hideFromGit(job))),
      // Its background work would end with the process, which is to say with the turn.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      // This would make all of /tmp and /home writable, and leave files in the workspace.
      CLAUDE_CODE_SUBPROCESS_ENV_SCRUB: undefined,
      ENABLE_TOOL_SEARCH: 'false',
      MCP_TOOL_TIMEOUT: String(LONGEST_CALL_MS),
      ...(fences ? { CLAUDE_CODE_TMPDIR: fences.temp } : { CLAUDE_ENV_FILE: scriptThatDropsSecrets(job) }),
    },
  }
}

/** Never its own delegation, schedules or worktrees: those would slip past the run's ledger, limits and log. */
function toolsOf({ task, place, services, baseTools }: Job): string[] {
  const { tools, withoutTools = [] } = task.spec
  const isOpen = place.mode === 'full-access'
  const web = isOpen || services.settings.network ? ['WebFetch', 'WebSearch'] : []
  // An agent that may run commands can reach the web anyway.
  const isGranted = (name: string) =>
    !listed(withoutTools, name) && (baseTools.includes('bash') || tools?.includes(name))
  const others = [...web, ...(isOpen ? ['Skill'] : [])].filter(isGranted)
  return [...baseTools.flatMap((name) => EQUIVALENTS[name] ?? []), ...others]
}

/** It finds a `CLAUDE.md` only where it loads the settings beside it. */
function unreadGuides({ place, services, trusted, guides }: Job): (string | undefined)[] {
  if (place.mode === 'full-access') return trusted ? [] : [guides]
  return [services.workspace.preview(textAt(path.join(claudeHome(services.env), 'CLAUDE.md')) ?? ''), guides]
}

function settingsOf({ place, services, trusted }: Job, tools: string[], fences: Fences | undefined) {
  const allow = [`mcp__${BRIDGE_NAME}`, ...tools.filter((name) => !fences || !FILE_TOOLS.includes(name))]
  if (!fences) return { permissions: { allow } }
  const { writable, hidden, output, temp } = fences
  // Its sandbox opens the working folder by itself.
  const guarded = place.mode === 'read-only' ? [place.root] : fences.guarded
  return layered(ownSettings(services.env, trusted ? place.cwd : undefined), {
    permissions: {
      additionalDirectories: [place.root, temp],
      allow: [...allow, rule('Read', output)],
      deny: [...hidden.map((file) => rule('Read', file)), ...guarded.map((file) => rule('Edit', file))],
    },
    sandbox: {
      enabled: true,
      failIfUnavailable: true,
      allowUnsandboxedCommands: false,
      filesystem: { allowWrite: writable, denyWrite: guarded, denyRead: hidden },
      network: services.settings.network ? { allowedDomains: ['*'] } : { deniedDomains: ['*'] },
      credentials: { envVars: SECRETS.map((name) => ({ name, mode: 'deny' })) },
    },
  })
}

/** Its rules are gitignore patterns, in which `//` starts an absolute path. */
const rule = (tool: string, file: string) =>
  `${tool}(/${file.replace(/[\\*?[\]()]/g, '\\$&')}${entryAt(file)?.isDirectory() ? '/**' : ''})`

/** With no sandbox to keep keys from its commands, this runs before each of them. */
function scriptThatDropsSecrets(job: Job): string {
  const users = job.services.env.CLAUDE_ENV_FILE
  const theirs = users ? `. '${users.replaceAll("'", "'\\''")}'\n` : ''
  return privateFile(job, 'sh', `${theirs}unset ${SECRETS.join(' ')}\n`)
}

/** Beside the temporary folder: no command can write there, and it goes when the run does. */
function privateFile({ place, task }: Job, extension: string, content: string): string {
  const file = path.join(place.paths().temp, '..', `claude-${task.id}.${extension}`)
  writeFileSync(file, content, { mode: 0o600 })
  return file
}
