// What the run's thread tells the exporter's. Times are milliseconds since the epoch.
import type { Attributes } from '@opentelemetry/api'

export interface Description {
  name: string
  attributes: Attributes
  /** It is a call to another service. */
  client?: true
}

export interface Result {
  attributes?: Attributes
  /** The class of the failure, and never its message, which may quote a file or a model. */
  error?: string
}

/** `key` names an open span. A span without a `parent` is the run's own. */
export type Step =
  | ({ type: 'open'; key: string; parent?: string; at: number } & Description)
  | ({ type: 'close'; key: string; at: number } & Result)
  | ({ type: 'whole'; parent: string; from: number; at: number } & Description & Result)
  /** The exporter sends what it has, and answers once: with why spans were lost, or with nothing. */
  | { type: 'flush' }
