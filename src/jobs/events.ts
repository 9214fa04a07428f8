/** How far a reader has got in one task's output. */
export interface Bookmark {
  id: string
  /** The ending whose value was read, or nothing for a file. Each new answer is read from its start. */
  ending?: number
  /** In bytes. */
  offset: number
}

declare module '../kernel/events.ts' {
  interface Facts {
    /** The file that the task's output goes to while it runs. */
    outputFile?: string
  }

  interface EventTypes {
    /** In the reader's log, so that each reader has its own. */
    'job.read': { bookmarks: Bookmark[] }
    /** This call of `task_stop` has taken effect. Run again, it must not stop work that was given since. */
    'job.stopped': { key: string }
  }
}
