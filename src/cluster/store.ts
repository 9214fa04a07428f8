import type { Context } from '../library/context.ts'
import type { PostgresStore } from '../store/postgres.ts'

/** The library enters the cluster's code only where `hasCluster` holds, or for a run that was queued on PostgreSQL. */
export const clusterOf = (context: Context) => context.store() as Promise<PostgresStore>
