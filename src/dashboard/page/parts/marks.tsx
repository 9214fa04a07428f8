// States as shapes, so that nothing is told by colour alone, and amounts as bars.
import type { State } from '../../../library/states.ts'
import { wordFor } from '../model/states.ts'

const CUT_OUT: Partial<Record<State, string>> = {
  completed: 'm5.2 8.2 2 2 3.7-4.2',
  failed: 'm5.8 5.8 4.4 4.4m0-4.4-4.4 4.4',
  interrupted: 'M8 4.8v3.7m0 2.6v.1',
  asking: 'M6.3 6.4a1.7 1.7 0 1 1 2.5 1.5c-.6.3-.8.5-.8 1m0 2.3v.1',
}
const OUTLINED: Partial<Record<State, string>> = {
  waiting: 'M8 5v3l2 1.2',
  paused: 'M6.5 6v4m3-4v4',
  stopping: 'M6.5 6.5h3v3h-3z',
  cancelled: 'M5.5 8h5',
  replaced: 'M5.5 8h5m-2-2 2 2-2 2',
  running: 'M8 2a6 6 0 0 1 6 6',
}

export function Mark({ state }: { state: State }) {
  const solid = CUT_OUT[state]
  return (
    <svg class={`mark is-${state} ${solid ? 'solid' : ''}`} viewBox="0 0 16 16" role="img" aria-label={wordFor(state)}>
      <circle cx="8" cy="8" r="6" />
      <path d={solid ?? OUTLINED[state]} />
    </svg>
  )
}

export const Pill = ({ state, text = wordFor(state) }: { state: State; text?: string }) => (
  <span class={`pill is-${state}`}>
    <Mark state={state} />
    {text}
  </span>
)

const ICONS = {
  chevron: 'm6 4 4 4-4 4',
  back: 'M13 8H3m4-4L3 8l4 4',
  close: 'm4 4 8 8m0-8-8 8',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9m3.3 7.8 3.2 3.2',
  theme: 'M8 2.5a5.5 5.5 0 1 0 5.5 6A4.5 4.5 0 0 1 8 2.5',
  keys: 'M1.5 4.5h13v8h-13zM4.5 7h0m2.3 0h0m2.4 0h0m2.3 0h0M5 10h6',
}

export const Icon = ({ name }: { name: keyof typeof ICONS }) => (
  <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
)

const ORDER = [
  'completed',
  'failed',
  'cancelled',
  'asking',
  'running',
  'stopping',
  'waiting',
  'paused',
  'interrupted',
  'queued',
] as const

/** Shares of a whole. The figures are always beside it, so it is hidden from screen readers. */
export const Meter = ({ counts }: { counts: Partial<Record<State, number>> }) => (
  <span class="meter" aria-hidden="true">
    {ORDER.map((state) =>
      counts[state] ? <i key={state} class={`is-${state}`} style={{ flexGrow: counts[state] }} /> : null,
    )}
  </span>
)
