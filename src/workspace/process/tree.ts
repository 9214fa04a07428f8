import { setTimeout as sleep } from 'node:timers/promises'
import { orNothing } from '../paths.ts'
import { listProcesses, type Process } from './table.ts'

/** A program that was started as the leader of a new session, and all that it starts. */
export interface Tree {
  leader: number
  startedAt: number
  /** The tree's value of `MARK_VARIABLE`. */
  mark: string
  /** The leader is bubblewrap, whose death kills all the rest at once. So it gets no SIGTERM. */
  contained: boolean
}

const POLL_MS = 20
/** What SIGKILL has not ended after this long is stuck in the kernel, and runs no more code of its own. */
const STUCK_MS = 5000

const identity = ({ pid, startedAt }: Process) => `${pid}@${startedAt}`

/** Sends SIGTERM to the tree, and SIGKILL to what is left after the grace. Resolves when it is gone. */
export async function endTree(tree: Tree, graceMs: number): Promise<void> {
  const seen = new Set<string>()
  const beyondReach = new Set<string>()
  const look = async () => {
    const members = membersOf(tree, await listProcesses(), seen)
    for (const member of members) seen.add(identity(member))
    return members.filter((member) => !beyondReach.has(identity(member)))
  }
  const send = (signal: NodeJS.Signals, targets: Process[]) => {
    for (const one of targets) if (!orNothing(() => process.kill(one.pid, signal))) beyondReach.add(identity(one))
  }

  let members = await look()
  // With only bubblewrap and its process 1, the command is over, or has not begun and would miss a SIGTERM.
  const killAt = performance.now() + (tree.contained && members.length <= 2 ? 0 : graceMs)
  // SIGTERM is sent only once, because a process that starts later may be part of the command's own cleaning up.
  send('SIGTERM', tree.contained ? members.filter(({ pid }) => pid !== tree.leader) : members)
  while (members.length > 0 && performance.now() < killAt + STUCK_MS) {
    if (performance.now() >= killAt) send('SIGKILL', members)
    await sleep(POLL_MS)
    members = await look()
  }
}

/** Parents come before their children. `seen` keeps a process that has since lost every other tie to the tree. */
export function membersOf(tree: Tree, processes: Process[], seen: ReadonlySet<string>): Process[] {
  const candidates = processes.filter((one) => one.startedAt >= tree.startedAt && !one.isZombie)
  // The system does not reuse a pid that is still a session's id. So if the leader's pid is reused, its session is over.
  const isReused = processes.some((one) => one.pid === tree.leader && one.startedAt !== tree.startedAt)
  const belongs = (one: Process) =>
    seen.has(identity(one)) || (one.session === tree.leader && !isReused) || one.marks().includes(tree.mark)

  const members = new Set(candidates.filter(belongs))
  for (const member of members) for (const one of candidates) if (one.parent === member.pid) members.add(one)
  return [...members].sort((a, b) => a.startedAt - b.startedAt || a.pid - b.pid)
}
