// The timeline and the spend, over one axis of working time.
import { useMemo, useRef } from 'preact/hooks'
import { tokensOf } from '../../../kernel/values.ts'
import { duration } from '../../../library/words.ts'
import { bandsOf } from '../model/bands.ts'
import { ticksOf } from '../model/clock.ts'
import { Few, Section } from '../parts/layout.tsx'
import { useSize } from '../parts/windowed.tsx'
import type { RunView } from '../use-run.ts'
import { BandChart } from './band.tsx'
import { SpendChart } from './spend.tsx'

const TICK_WIDTH = 70

/** In pixels. */
export interface Scale {
  perMs: number
  width: number
  /** The height of a lane, in a band that has room for it. */
  lane: number
}

export function Charts({ run }: { run: RunView }) {
  const { tasks, clock } = run
  const axis = useRef<HTMLDivElement>(null)
  const { width } = useSize(axis)
  const total = Math.max(1, clock.at())
  const bands = useMemo(() => bandsOf(tasks, clock), [tasks, clock])
  const scale = { perMs: width / total, width, lane: bands.some(({ lanes }) => lanes.length > 6) ? 6 : 12 }
  const left = (ms: number) => ({ left: `${ms * scale.perMs}px` })
  return (
    <Section title="Timeline" aside={clock.breaks.length > 0 && 'Dashed lines are pauses, which take no room'}>
      <div class="charts">
        <div class="axis" ref={axis} aria-hidden="true">
          {ticksOf(total, width / TICK_WIDTH).map((ms) => (
            <span key={ms} class="tick" style={left(ms)}>
              {ms * scale.perMs < width - TICK_WIDTH / 2 && duration(ms).replace(/\.0(?=s)| 00\w$/, '')}
            </span>
          ))}
          {clock.breaks.map((ms, index) => (
            <span key={index} class="break" style={left(ms)} />
          ))}
        </div>
        <Few items={bands} first={10} each={(band) => <BandChart key={band.title} band={band} scale={scale} />} />
        {tokensOf(run.usage) > 0 && <SpendChart run={run} scale={scale} />}
      </div>
    </Section>
  )
}
