import type { Services } from '../agent/services.ts'
import type { WorkflowTask } from './events.ts'
import type { Journal } from './journal.ts'
import type { Scratch } from './scratch.ts'

/** What all the parts of one pass work with. */
export interface Scene {
  task: WorkflowTask
  services: Services
  journal: Journal
  scratch: Scratch
  /** Gives each warning once in the workflow's life. */
  warn(text: string): void
}
