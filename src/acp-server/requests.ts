// What a client sends, in Baton's terms.
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import type { ContentBlock, McpServer } from '@agentclientprotocol/sdk'
import type { Config } from '../config/schema.ts'
import { BatonError } from '../kernel/errors.ts'
import { workspaceAt } from '../library/settings.ts'
import { fenced } from './updates.ts'

export function folderOf(cwd: string): string {
  if (!path.isAbsolute(cwd))
    throw new BatonError('invalid', `cwd must be an absolute path, and is ${JSON.stringify(cwd)}.`)
  return workspaceAt(cwd, 'Open a folder that exists.')
}

export function serversOf(servers: McpServer[] = []): Config['mcpServers'] {
  const table = (pairs: { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]))
  const entries = servers.map((server) => [
    server.name,
    'url' in server
      ? { url: server.url, type: server.type, headers: table(server.headers) }
      : { command: server.command, args: server.args, env: table(server.env) },
  ])
  return Object.fromEntries(entries)
}

/** A file is named where the person mentioned it, and any content that came with it follows their words. */
export function promptText(blocks: ContentBlock[]): string {
  const attached: string[] = []
  const words = blocks.map((block) => {
    if (block.type === 'text') return block.text
    if (block.type === 'resource_link') return ` ${nameOf(block.uri)} `
    if (block.type !== 'resource' || !('text' in block.resource))
      throw new BatonError('invalid', 'Baton takes text and text files only. Leave out images, audio and binary files.')
    const name = nameOf(block.resource.uri)
    attached.push(`${name}:\n${fenced(block.resource.text)}`)
    return ` ${name} `
  })
  return [words.join('').trim(), ...attached].join('\n\n')
}

/** Tools take paths. An editor puts the lines of a selection after a `#`. */
function nameOf(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash
  } catch {
    return uri
  }
}
