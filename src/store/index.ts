import type { Store } from '../kernel/store.ts'
import { openSqliteStore } from './sqlite.ts'

export const databaseUrl = (env: NodeJS.ProcessEnv): string | undefined => env.BATON_DATABASE_URL?.trim() || undefined

export async function openStore(home: string, env: NodeJS.ProcessEnv): Promise<Store> {
  const url = databaseUrl(env)
  return url ? (await import('./postgres.ts')).openPostgresStore(url) : openSqliteStore(home)
}
