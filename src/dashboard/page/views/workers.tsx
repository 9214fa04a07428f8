import type { WorkerInfo } from '../../../cluster/types.ts'
import { ago } from '../../../library/words.ts'
import { Few, Section } from '../parts/layout.tsx'
import { Mark } from '../parts/marks.tsx'
import { hrefOf } from '../route.ts'
import { request, useLoaded } from '../server.ts'

const POLL_MS = 3000

/** Who is running what. Without a cluster there is nothing to show. */
export function Workers() {
  const { value, error } = useLoaded(() => request<{ workers?: WorkerInfo[] }>('workers'), [], POLL_MS)
  if (!value?.workers) return null
  const live = value.workers.filter(({ status }) => status === 'live')
  const taken = live.reduce((sum, { runs }) => sum + runs.length, 0)
  const room = live.reduce((sum, { maxRuns }) => sum + maxRuns, 0)
  const aside = live.length ? `${taken} of ${room} places taken` : 'None is live: queued runs wait for one'
  return (
    <Section title="Workers" aside={error ?? aside}>
      <div class="workers">
        {value.workers.map((worker) => (
          <Worker key={worker.name} {...worker} />
        ))}
      </div>
    </Section>
  )
}

const Worker = ({ name, host, pid, status, runs, maxRuns, sandbox, network, seenAt }: WorkerInfo) => (
  <article>
    <div class="title">
      <Mark state={status === 'silent' ? 'interrupted' : runs.length ? 'running' : 'waiting'} />
      <h3 class="words" title={name}>
        {name}
      </h3>
      <span class="quiet">
        {runs.length}/{maxRuns}
      </span>
    </div>
    <p class="facts">
      <span>{status === 'silent' ? `silent, last seen ${ago(Date.now() - seenAt)}` : `${host}, pid ${pid}`}</span>
      <span>{network ? `${sandbox} with network` : sandbox}</span>
    </p>
    <p class="links">
      <Few
        items={runs}
        first={4}
        each={(run) => (
          <a key={run} href={hrefOf({ run })}>
            {run}
          </a>
        )}
      />
    </p>
  </article>
)
