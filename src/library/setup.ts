import path from 'node:path'
import type { Definition } from '../agent/definitions/index.ts'
import { refuseStrayOptions } from '../kernel/errors.ts'
import type { Context } from './context.ts'

export type AgentType = Omit<Definition, 'persona'>

export interface AgentTypes {
  /** Nearest first, less those that a nearer one hides. */
  agents: AgentType[]
  /** The files that cannot be loaded. */
  problems: { file: string; cause: string }[]
}

export interface TrustReport {
  trusted: boolean
  /** The repository's own files. Trust lasts until one of them changes. */
  files: string[]
}

export function setupMethods(context: Context) {
  const { home, cwd: here } = context
  const workspace = async (cwd = '.') => (await import('./settings.ts')).workspaceAt(path.resolve(here, cwd))

  return {
    /** What is set up and what is missing. It makes no model request. */
    doctor: async () => (await import('./doctor.ts')).diagnose(context),

    /** The agent types that a run in this workspace can name. */
    async agents({ cwd }: { cwd?: string } = {}): Promise<AgentTypes> {
      const { loadDefinitions } = await import('../agent/definitions/index.ts')
      const { definitions, problems } = await loadDefinitions(home, await workspace(cwd))
      return {
        agents: definitions.map(({ persona: _, ...type }) => type),
        problems: problems.map(({ file, cause }) => ({ file, cause })),
      }
    },

    /** Lets the repository's own files, as they now are, raise limits, choose endpoints and start programs. */
    async trust({ cwd, revoke, ...strays }: { cwd?: string; revoke?: boolean } = {}): Promise<TrustReport> {
      refuseStrayOptions(strays)
      const { grantTrust, openRepository, revokeTrust } = await import('../config/repository.ts')
      const repository = openRepository(home, await workspace(cwd))
      if (revoke) {
        revokeTrust(home, repository)
        return { trusted: false, files: [] }
      }
      // A file that would then refuse every run is refused now.
      ;(await import('../config/load.ts')).configOf(home, { ...repository, trusted: true })
      const files = grantTrust(home, repository)
      return { trusted: files.length > 0, files }
    },
  }
}
