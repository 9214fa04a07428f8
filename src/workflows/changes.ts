// Which calls changed files. That is what tells work, which is never redone, from an observation, which goes stale.
import path from 'node:path'
import type { FolderUser, Services } from '../agent/services.ts'
import type { Event, Facts } from '../kernel/events.ts'
import type { Task } from '../kernel/task.ts'
import { oncePer } from '../util/once.ts'
import { openGit } from '../workspace/git/index.ts'
import { realPath } from '../workspace/paths.ts'
import { Authors, type Findings } from './authors.ts'

type Changed = Required<Facts>['changedFiles']

/** What vendors call the tools with which their agents change a file. */
const EDITING_TOOL = /^(write|(multi|notebook)?edit|(apply_)?patch)\b/i

/** Gives the function that runs one run's work in a workflow's folder, and notes on its task whether files changed. */
export function changeNoticer(services: Services) {
  const authorsIn = oncePer((root: string) => new Authors(() => openGit(services), root))

  return async <T>(task: Task, work: () => Promise<T>, onlyFile: string | undefined, user: FolderUser): Promise<T> => {
    const place = services.workspace.at(user.scope)
    if (place.mode === 'read-only' && !(await place.needsApproval())) return work()
    const authors = authorsIn(place.root)
    const file = onlyFile && path.relative(realPath(place.root), realPath(path.resolve(place.cwd, onlyFile)))
    const { changedFiles: soFar = false } = task.record.facts
    // What a merge from a worktree changes is in the worktree's own record.
    if (soFar === true || user.id !== task.id) return authors.include({ task: task.id, file }, work)

    const findOut = await authors.observe({ task: task.id, file })
    // This stands if the process dies before the work ends, or if git cannot tell.
    const presumed = file ? true : 'maybe'
    const { n } = task.write({ type: 'noted', facts: { changedFiles: presumed } })
    try {
      return await work()
    } finally {
      const findings = await findOut()
      // A vendor's turn may have used one of Baton's tools meanwhile, whose finding must not be overwritten.
      if (findings && task.record.facts.changedFiles === presumed) {
        const changedFiles = judge(findings, task.log.slice(n)) || soFar
        if (changedFiles !== presumed) task.note({ changedFiles })
      }
    }
  }
}

/** A vendor's whole turn is one piece of work, which nearly always has neighbours, so its own reports count too. */
function judge(findings: Findings, meanwhile: Event[]): Changed {
  const edits = meanwhile.flatMap((event) =>
    event.type === 'agent.activity' && 'tool' in event && EDITING_TOOL.test(event.tool) && !event.error
      ? JSON.stringify(event.input)
      : [],
  )
  const wasEdited = (file: string) => edits.some((input) => input.includes(JSON.stringify(file).slice(1)))
  if ([...findings].some(([file, finding]) => finding === 'known' || wasEdited(file))) return true
  return findings.size > 0 && 'maybe'
}
