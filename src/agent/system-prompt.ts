import { existsSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { foldersInRepository } from '../config/repository.ts'
import { BatonError } from '../kernel/errors.ts'
import { oncePerObject } from '../util/once.ts'
import type { Place } from '../workspace/types.ts'
import { quote } from './inbox.ts'
import { AS_CHILD, AS_ROOT, CONDUCT, ON_A_WORKER, surroundings } from './prompts.ts'
import type { Services } from './services.ts'
import type { AgentTask } from './spec.ts'

const GUIDES = ['AGENTS.md', 'agents.md', 'Agents.md', 'CLAUDE.md', 'claude.md', 'Claude.md']

/** It holds no clock and no id, so siblings and later steps share it in the provider's cache. */
export function systemPrompt({ spec, scope, record }: AgentTask, services: Services, place: Place): string {
  if (spec.fork) return spec.fork.system
  // A tree's path differs between siblings, and a checkout's between workers.
  const folder = scope.tree || services.settings.cluster ? undefined : place.cwd
  const where = surroundings(folder, place.mode, services.settings.network)
  const role = record.parent === null ? AS_ROOT : AS_CHILD
  const instructions = spec.guides === false ? [] : guides(services)
  const moving = services.settings.cluster ? `\n${ON_A_WORKER}` : ''
  return [CONDUCT, `${role}\n${where}${moving}`, ...instructions, spec.persona].filter(Boolean).join('\n\n')
}

/** The project's own instructions, from the top of the repository down to the workspace. */
export function guides(services: Services): string[] {
  const place = services.workspace.at({})
  return guideFiles(services).flatMap((file) => {
    if (!existsSync(file)) return []
    try {
      // Through the place, because the file may be a link to one that agents must not read.
      const text = new TextDecoder().decode(readFileSync(place.resolve(file, 'read'))).replaceAll('\r\n', '\n')
      return [
        `The project's instructions, from ${path.relative(place.root, file)}:\n${quote('instructions', text.trim())}`,
      ]
    } catch (error) {
      if (error instanceof BatonError) return []
      throw error
    }
  })
}

const guideFiles = oncePerObject(({ workspace }: Services): string[] => {
  const guideIn = (folder: string) => GUIDES.map((name) => path.join(folder, name)).find(existsSync) ?? []
  return foldersInRepository(workspace.root).flatMap(guideIn)
})
