import path from 'node:path'
import { decode, filesAt } from '../../config/files.ts'
import { DEFINITION_FOLDERS, openRepository } from '../../config/repository.ts'
import { BatonError, messageOf, unknown } from '../../kernel/errors.ts'
import type { Effort, SandboxMode } from '../../kernel/scope.ts'
import { oncePerObject } from '../../util/once.ts'
import type { Services } from '../services.ts'
import { BUILT_IN } from './built-in.ts'
import type { Unusable } from './parse.ts'

/** A named type of agent. */
export interface Definition {
  name: string
  /** One line. */
  description: string
  /** Absent for one that is built in. */
  file?: string
  persona?: string
  model?: string
  effort?: Effort
  /** The tools that its work needs. Unlike `tools`, a provider with tools of its own need not match them. */
  role?: string[]
  /** Baton's names for them. */
  tools?: string[]
  disallowedTools?: string[]
  maxTurns?: number
  isolation?: 'worktree'
  sandbox?: SandboxMode
  provider?: string
  /** It comes from a repository that the user has not trusted. */
  untrusted?: true
  /** What its file asks for and does not get. */
  notes?: string[]
}

type Problem = Unusable & { file: string }

interface Catalogue {
  definitions: Definition[]
  /** Each keeps its name, so that a broken file never gives way to a farther one with fewer restrictions. */
  problems: Problem[]
}

const fold = (name: string) =>
  name
    .normalize()
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-')

const withoutPlugin = (name: string) => fold(name).replace(/^.*:/, '')

const isAgentFile = (file: string) => /^(?!\.|readme\.md$).+\.md$/i.test(path.basename(file))

/** Nearest first. Trust is judged here, by the bytes that are read: an agent may have added a file since its run began. */
export async function loadDefinitions(home: string, cwd: string): Promise<Catalogue> {
  const { folders, read, trusted } = openRepository(home, cwd)
  const own = path.join(home, 'agents')
  const places = [...folders.flatMap((folder) => DEFINITION_FOLDERS.map((name) => path.join(folder, name))), own]

  async function load(file: string, untrusted: boolean): Promise<Definition | Problem> {
    const { parseDefinition } = await import('./parse.ts')
    const { name } = path.parse(file)
    try {
      const parsed = parseDefinition(decode(read(file)), name)
      return 'cause' in parsed || !untrusted ? { ...parsed, file } : distrust({ ...parsed, file })
    } catch (error) {
      return { name, file, cause: messageOf(error) }
    }
  }

  async function loadFolder(place: string): Promise<(Definition | Problem)[]> {
    try {
      const files = filesAt(place).filter(isAgentFile)
      return Promise.all(files.map((file) => load(file, !trusted && place !== own)))
    } catch (error) {
      return [{ name: place, file: place, cause: messageOf(error) }]
    }
  }

  const all = [...(await Promise.all(places.map(loadFolder))).flat(), ...BUILT_IN]
  const nearest = new Map(all.toReversed().map((each) => [fold(each.name), each]))
  return {
    definitions: all.filter((each): each is Definition => !('cause' in each) && nearest.get(fold(each.name)) === each),
    problems: all.filter((each) => 'cause' in each),
  }
}

/** Any provider but Baton's own loop is a program, or a library user's code that may start one. */
function distrust(definition: Definition & { file: string }): Definition | Problem {
  const { name, file, provider = 'builtin' } = definition
  if (provider === 'builtin') return { ...definition, untrusted: true }
  return { name, file, cause: `it names the provider ${provider}. To allow that, read it and run: baton trust` }
}

/** Read once a run, so that the list that models see does not change under the provider's cache. */
export const definitionsOf = oncePerObject(({ home, workspace }: Services) => loadDefinitions(home, workspace.root))

const explain = ({ file, cause }: Problem) => `Cannot load ${file}: ${cause}`

export const definitionWarnings = async (services: Services): Promise<string[]> =>
  (await definitionsOf(services)).problems.map(explain)

/** Throws, with the cause if the name is that of a file that cannot be loaded, and otherwise with the choices. */
export async function findDefinition(
  services: Services,
  name: string,
  otherChoices: string[] = [],
): Promise<Definition> {
  const { definitions, problems } = await definitionsOf(services)
  const all = [...definitions, ...problems]
  const found =
    all.find((each) => fold(each.name) === fold(name)) ??
    all.find((each) => withoutPlugin(each.name) === withoutPlugin(name))
  if (found && 'cause' in found) throw new BatonError('invalid', explain(found))
  if (found) return found
  const names = definitions.map((each) => each.name)
  throw unknown('agent type', name, [...otherChoices, ...names])
}
