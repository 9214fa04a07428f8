import { setTimeout as sleep } from 'node:timers/promises'
import type { ServerContext } from '@modelcontextprotocol/server'
import { tokensOf } from '../kernel/values.ts'
import type { Guest } from '../library/guest.ts'
import { isLive, type RunSummary } from '../library/summary.ts'
import { compact, plural } from '../library/words.ts'

const POLL_MS = 25
const PROGRESS_MS = 2000

/** Waits until a run stops or has more open questions than `questions`. A caller that asked for progress is sent it. */
export async function waitFor(
  guest: Guest,
  id: string,
  { seconds, questions }: { seconds: number; questions: number },
  { mcpReq: { signal, notify, _meta } }: ServerContext,
): Promise<void> {
  const progressToken = _meta?.progressToken
  const began = performance.now()
  for (let progress = 0; ; await sleep(POLL_MS, undefined, { signal })) {
    const run = await guest.summary(id)
    const waited = performance.now() - began
    if (!isLive(run.status) || run.questions > questions || waited >= seconds * 1000) return
    questions = run.questions
    // The protocol wants a figure that only grows, and a run does not know how many agents it will have.
    if (progressToken !== undefined && waited >= progress * PROGRESS_MS)
      await notify({
        method: 'notifications/progress',
        params: { progressToken, progress: ++progress, message: inWords(run) },
      })
  }
}

const inWords = ({ agents, usage }: RunSummary): string =>
  `${agents.completed} of ${plural(agents.total, 'agent')} done, ${agents.failed} failed, ${compact(tokensOf(usage))} tokens`
