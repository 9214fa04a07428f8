import { BatonError } from '../../kernel/errors.ts'
import { databaseUrl } from '../../store/index.ts'
import type { PostgresStore } from '../../store/postgres.ts'
import type { Context } from '../context.ts'

export const hasCluster = ({ options, env }: Context): boolean => !options.store && databaseUrl(env) !== undefined

export async function clusterOf(context: Context): Promise<PostgresStore> {
  if (hasCluster(context)) return (await context.store()) as PostgresStore
  throw new BatonError(
    'unsupported',
    'Workers and schedules need a shared database. Set BATON_DATABASE_URL to postgres://USER:PASSWORD@HOST/DATABASE.',
  )
}
