const SECOND = 1000
const MINUTE = 60 * SECOND
const MiB = 1024 * 1024

/** The longest delay that a timer takes. A longer one would fire at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

/** The figures that `limits` in `config.json` can change. Where a flag sets the same thing, this is its default. */
export const LIMITS = {
  crashesWithoutProgress: 5,
  wakeUpsWithoutPerson: 25,

  /** How long a model's stream may be silent before the request is repeated. */
  streamSilenceMs: 5 * MINUTE,
  /** How long a provider may keep failing before the run pauses. */
  outageMs: 60 * MINUTE,
  /** In a row, before the model is told of them, and again before its agent fails. Each is paid for. */
  emptyReplies: 3,
  defaultContextWindow: 128_000,
  firstRetryMs: 500,
  longestRetryMs: MINUTE,

  /** A longer result enters the history as a preview. */
  resultChars: 30_000,
  /** How much of a matching line `grep` shows. */
  matchChars: 300,
  editFileBytes: 64 * MiB,
  compactAtPercent: 80,
  schemaCorrections: 3,
  commandTimeoutMs: 2 * MINUTE,
  /** Between SIGTERM and SIGKILL. */
  stopGraceMs: 2 * SECOND,
  commandOutputBytes: 64 * MiB,

  /** A longer wait for a child moves it to the background. */
  foregroundWaitMs: 10 * MINUTE,
  jobsPerOwner: 10,

  gitTimeoutMs: 30 * MINUTE,
  setupTimeoutMs: 30 * MINUTE,
  diffBytes: 64 * MiB,
  /** A larger ignored folder is linked into a verifier's copy, not copied. */
  copiedFiles: 20_000,
  copiedBytes: 512 * MiB,

  dryRunCalls: 100_000,
  scriptBytes: MiB,
  scriptMemoryBytes: 256 * MiB,
  scriptSpinMs: 5 * SECOND,
  itemsPerCall: 4096,
  workflowNesting: 4,
  workflowsPerAgent: 4,
  scratchFiles: 64,
  scratchFileBytes: 10 * MiB,
  scratchBytes: 64 * MiB,

  checkTimeoutMs: 30 * MINUTE,
  goalRounds: 50,
  goalVerifiers: 3,
  goalIdleRounds: 3,
  goalRejections: 10,
  goalRejectionsBeforeStrategist: 5,
  goalBlockedRounds: 3,
  /** Of a planner or a verifier that breaks. */
  goalHelperTries: 2,
  goalUnverifiable: 2,
  /** How much of a check's output a goal's state keeps. */
  goalOutputChars: 600,
  /** A larger protected file gets no copy to restore it from. */
  goalRestoreFileBytes: MiB,
  goalItemBytes: 8192,

  /** A vendor that runs no tool and says nothing for this long is restarted. */
  vendorSilenceMs: 20 * MINUTE,
  /** A vendor that has opened no session by then is taken not to speak its protocol. */
  vendorStartMs: 2 * MINUTE,
  vendorRestarts: 1,
  mcpConnectMs: 30 * SECOND,
  mcpCallMs: 10 * MINUTE,

  /** How long `baton mcp` holds a `status` call. Clients give up after a minute. */
  mcpWaitMs: 50 * SECOND,
  /** How much of a result or a diff it gives at once, and how many runs or tasks it lists. */
  mcpPageChars: 16_000,
  mcpListed: 20,
  /** How many runs its callers may have at work in one workspace. */
  mcpLiveRuns: 3,

  /** How long a run that is over waits for a collector to take its last spans. */
  traceFlushMs: 2 * SECOND,

  /** Also the most that one step on a worker may add, packed. */
  queuedWorkspaceBytes: 512 * MiB,
  /** How often a worker saves the files of work that is still going on. */
  checkpointMs: 30 * SECOND,
  runsPerWorker: 4,
  /** How long a worker may be silent before its runs go to others. pg-boss allows no less. */
  workerSilenceMs: 10 * SECOND,
  /** How long a worker that is stopping waits for the requests and commands in flight. */
  handOverMs: 8 * SECOND,
  /** Workers that a run may lose, with progress or without, each time that it is queued. */
  takeovers: 20,
}

export type Limits = typeof LIMITS
