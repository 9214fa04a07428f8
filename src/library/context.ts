import path from 'node:path'
import type { Provider } from '../agent/provider.ts'
import type { Tool } from '../agent/tool.ts'
import { homeOf } from '../config/home.ts'
import { refuseStrayOptions } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import type { Store } from '../kernel/store.ts'
import type { LanguageModel } from '../models/index.ts'
import { databaseUrl, openStore } from '../store/index.ts'

export interface BatonOptions {
  /** Where the store, config, agents and workflows are. By default `BATON_HOME`. */
  home?: string
  /** The default workspace. By default the current folder. */
  cwd?: string
  /** `provider/id`, or any AI SDK language model. */
  model?: string | LanguageModel
  /** Tools of your own, made with `defineTool`. */
  tools?: Tool[]
  /** Back ends of your own, which `agent` and a definition's `provider` can name. */
  providers?: Provider[]
  /** Where keys and `BATON_*` settings are read, and what commands inherit. By default this process's. */
  env?: NodeJS.ProcessEnv
  /** A store of your own, in place of SQLite or PostgreSQL. */
  store?: Store
}

/** What all of one `Baton`'s methods share. */
export interface Context {
  options: BatonOptions
  home: string
  cwd: string
  env: NodeJS.ProcessEnv
  store(): Promise<Store>
  /** The runs that this process is working on. */
  live: Map<string, { run: Run; done: Promise<unknown> }>
  /** The workers that this process has started. */
  workers: Set<{ stop(): Promise<void> }>
  /** Pauses those runs, stops those workers and closes the store. */
  close(): Promise<void>
}

export const hasCluster = ({ options, env }: Context): boolean => !options.store && databaseUrl(env) !== undefined

export function createContext(options: BatonOptions): Context {
  const { env = process.env, home: folder, cwd = '.', model, tools, providers, store, ...strays } = options
  refuseStrayOptions(strays)
  const home = folder ? path.resolve(folder) : homeOf(env)
  const live: Context['live'] = new Map()
  const workers: Context['workers'] = new Set()
  let opening: Promise<Store> | undefined
  const open = async () => {
    try {
      return store ?? (await openStore(home, env))
    } catch (error) {
      opening = undefined
      throw error
    }
  }
  return {
    options,
    home,
    cwd: path.resolve(cwd),
    env,
    live,
    workers,
    store: () => (opening ??= open()),
    async close() {
      for (const { run } of live.values()) run.pause(run.pausedByPerson)
      await Promise.all([...live.values()].map(({ done }) => done))
      await Promise.all([...workers].map((worker) => worker.stop()))
      const opened = await opening?.catch(() => undefined)
      opening = undefined
      if (!store) await opened?.close()
    },
  }
}
