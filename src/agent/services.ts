import type { Config } from '../config/schema.ts'
import type { Kinds } from '../kernel/kind.ts'
import type { Settings } from '../kernel/settings.ts'
import type { Task } from '../kernel/task.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import type { Models } from '../models/types.ts'
import type { Workspace } from '../workspace/types.ts'
import type { Provider } from './provider.ts'
import type { Tool } from './tool.ts'

export type FolderUser = Pick<TaskRecord, 'id' | 'scope'>

/** What one run works with. It exists before the run does, so that a bad request is refused first. */
export interface Services {
  /** The run's id. */
  run: string
  /** `BATON_HOME` */
  home: string
  /** The environment that Baton was given. No part of a run reads `process.env`. */
  env: NodeJS.ProcessEnv
  settings: Settings
  config: Config
  /** Whether the user has trusted the repository's own files as they now are. */
  trusted: boolean
  models: Models
  workspace: Workspace
  /** Aborted once this process has stopped working on the run. */
  closed: AbortSignal
  /** When a worker finished setting up its checkout. No ignored file that is older is the run's work. */
  setUpAt?: number
  kinds: Kinds
  /** Every tool there is, in the order that models see them. */
  tools(): Promise<Tool[]>
  /** The tools that the user added, through MCP or the library, as a tool list names them. */
  addedTools: string[]
  hasProvider(name: string): boolean
  /** As a person would write them. */
  readonly providerNames: string[]
  /** Throws, listing the choices. */
  provider(name: string): Promise<Provider>
  /** Runs work that may change files, or only `file`, inside every family's `aroundChange`. A merge says `into` whose folder. */
  change<T>(task: Task, work: () => Promise<T>, file?: string, into?: FolderUser): Promise<T>
}

/** What a feature adds to a run. Making one must be cheap: its code loads when it is first used. */
export interface Family {
  kinds?: Kinds
  tools?(): Tool[] | Promise<Tool[]>
  /** By name. A name that ends in `:` stands for all that begin with it. */
  providers?: Record<string, (name: string) => Provider | Promise<Provider>>
  /** Wraps all work that may change files. What it writes after `work` is committed with that work's result. */
  aroundChange?<T>(task: Task, work: () => Promise<T>, file?: string, into?: FolderUser): Promise<T>
  close?(): Promise<void>
}

export type FamilyFactory = (services: Services) => Family
