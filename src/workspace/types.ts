import type { SandboxMode, Scope } from '../kernel/scope.ts'

export interface CommandOptions {
  signal?: AbortSignal
  timeoutMs?: number
  /** A person approved running it outside the sandbox. */
  unconfined?: boolean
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

/** A folder as one task may use it: its files and commands under that task's permissions. */
export interface Place {
  /** The workspace, or the tree that stands in for it. */
  readonly root: string
  readonly cwd: string
  readonly mode: SandboxMode
  /** The real, absolute path. Throws `denied`, naming the flag that would allow it. */
  resolve(path: string, access: 'read' | 'write'): string
  /** Whether commands need a person's approval, because the mode asks for a sandbox and this machine has none. */
  needsApproval(): Promise<boolean>
  /**
   * Runs a shell command, and resolves when its whole process tree is gone. Rejects with the signal's reason if that
   * stopped it, and as `denied` if it needs approval and is not `unconfined`. Commands with a timeout take turns.
   */
  exec(command: string, options?: CommandOptions): Promise<CommandResult>
}

/** The files and processes of one run. Nothing is started or created until it is needed. */
export interface Workspace {
  readonly root: string
  at(scope: Scope): Place
  /** Where the private folder of this name is, or will be. */
  treePath(name: string): string
  /** A path in the run's own output folder, which its agents can read and not write. */
  outputPath(name: string): string
  /** The text itself, or past `resultChars` its start and end with the path of a file that holds it all. */
  preview(text: string): string
  /** What the user should hear once at the start, such as a missing sandbox and how to get one. */
  warnings(): string[]
  /** Ends every process and removes temporary folders. Trees and output stay. */
  close(): Promise<void>
}
