import type { Readable, Writable } from 'node:stream'
import type { SandboxMode, Scope } from '../kernel/scope.ts'

export interface CommandOptions {
  signal?: AbortSignal
  timeoutMs?: number
  /** A person approved running it outside the sandbox. */
  unconfined?: boolean
  /** In the sandbox, it has no network even under `--network`. */
  offline?: boolean
  /** Where its output goes, both streams together and capped, while it runs. By default a new file if it is large. */
  outputFile?: string
  /** Keep standard error apart from standard output. */
  splitOutput?: boolean
}

export interface CommandResult {
  /** As a shell gives it: 128 plus the number of a fatal signal. */
  exitCode: number
  timedOut: boolean
  /** Both streams together, unless `splitOutput`. Past `resultChars` it is the start and the end, and names the file. */
  output: string
  /** Empty unless `splitOutput`; then both streams are whole, up to `commandOutputBytes`. */
  stderr: string
}

export interface SpawnOptions {
  /** An absolute path. By default the place's own. */
  cwd?: string
  /** Laid over a command's environment, which has no keys. `undefined` takes a variable away. */
  env?: NodeJS.ProcessEnv
  /**
   * Holds the program's files to this place's mode. It keeps the network, the user's home and the vendors' logins, and
   * may also write in `writable` (absolute; folders are made). Refused where the mode needs a sandbox and there is none.
   */
  confine?: { writable: string[] }
}

/** A long-lived program. Read both of its output streams, or it blocks when one is full. */
export interface Child {
  stdin: Writable
  stdout: Readable
  stderr: Readable
  /** The exit code, as a shell gives it, once the program and all that it started are gone. Never rejects. */
  exited: Promise<number>
  /** SIGTERM, then SIGKILL, for the whole process tree. Gives `exited`. */
  stop(): Promise<number>
}

/** Real paths, which on Linux all exist. Each covers what is below it, and the deepest wins; what none covers is read-only. */
export interface PathLists {
  writable: string[]
  readOnly: string[]
  hidden: string[]
  /** The run's private temporary folder, which is among the writable ones. */
  temp: string
}

/** A folder as one task may use it: its files and commands under that task's permissions. */
export interface Place {
  /** The workspace, or the tree that stands in for it. */
  readonly root: string
  readonly cwd: string
  readonly mode: SandboxMode
  /** The real, absolute path. Throws `denied`, naming the flag that would allow it. */
  resolve(path: string, access: 'read' | 'write'): string
  /** Runs work that makes this file and takes it away again. If Baton is killed in between, the file is removed. */
  withDraft(file: string, work: () => void): void
  /** The files and folders that `resolve` refuses to read, for a search to skip. */
  unreadable(): string[]
  /** This place's permissions, for a sandbox other than Baton's. The lists are empty under `full-access`. */
  paths(): PathLists
  /** Whether commands need a person's approval, because the mode asks for a sandbox and this machine has none. */
  needsApproval(): Promise<boolean>
  /**
   * Runs a shell command, and resolves when its whole process tree is gone. Rejects with the signal's reason if that
   * stopped it, and as `denied` if it needs approval and is not `unconfined`. Commands with a timeout take turns.
   */
  exec(command: string, options?: CommandOptions): Promise<CommandResult>
  /** Starts a program, with no shell. Rejects as `not-found` if it is not installed. */
  spawn(argv: readonly string[], options?: SpawnOptions): Promise<Child>
}

/** The files and processes of one run. Nothing is started or created until it is needed. */
export interface Workspace {
  readonly root: string
  at(scope: Scope): Place
  /** Where the private folder of this name is, or will be. */
  treePath(name: string): string
  /** A path in the run's own output folder, which its agents can read and not write. */
  outputPath(name: string): string
  /** A new path for one task's output. Only an agent that is told it can read the file. */
  savedPath(label: string): string
  /** A path that no sandboxed command can reach, and that is removed with the temporary folder. */
  privatePath(name: string): string
  /** The text itself, or past `resultChars` its start and end with the path of a file that holds it all. */
  preview(text: string): string
  /** What the user should hear once at the start, such as a missing sandbox and how to get one. */
  warnings(): Promise<string[]>
  /** Ends every process and removes temporary folders. Trees and output stay. */
  close(): Promise<void>
}
