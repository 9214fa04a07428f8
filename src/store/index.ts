import type { Store } from '../kernel/store.ts'
import { openSqliteStore } from './sqlite.ts'

export async function openStore(home: string, _env: NodeJS.ProcessEnv): Promise<Store> {
  return openSqliteStore(home)
}
