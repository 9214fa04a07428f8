import { useMemo, useState } from 'preact/hooks'
import { doingOf, stateOf } from '../../../library/states.ts'
import { duration, excerpt } from '../../../library/words.ts'
import type { Band, Bar } from '../model/bands.ts'
import { countStates, groupBy } from '../model/states.ts'
import { Mark } from '../parts/marks.tsx'
import { go, hrefOfTask } from '../route.ts'
import type { Scale } from './charts.tsx'

const TALLEST_BAND = 96
const NEAR_PX = 3

/** One path for each state, however many tasks there are. The tree is the way to the same tasks by keyboard. */
export function BandChart({ band, scale }: { band: Band; scale: Scale }) {
  const { title, tasks, lanes } = band
  const { perMs, width } = scale
  const pitch = Math.min(scale.lane, TALLEST_BAND / lanes.length)
  const [pointed, setPointed] = useState<{ bar: Bar; x: number; y: number }>()

  const paths = useMemo(() => {
    const thickness = pitch * (pitch > 3 ? 0.75 : 1)
    const boxes = lanes.flatMap((bars, lane) =>
      bars.map(({ task, from, to }) => {
        const length = Math.max(1.5, (to - from) * perMs - 1.5).toFixed(1)
        const corner = `${Math.min(from * perMs, width - 1.5).toFixed(1)} ${(lane * pitch).toFixed(2)}`
        return { state: stateOf(task), d: `M${corner}h${length}v${thickness.toFixed(2)}h-${length}z` }
      }),
    )
    // Failures are drawn last, so that no crowd hides one.
    const byState = [...groupBy(boxes, ({ state }) => state)].sort(
      ([a], [b]) => Number(a === 'failed') - Number(b === 'failed'),
    )
    return byState.map(([state, each]) => (
      <path key={state} class={`is-${state}`} d={each.map(({ d }) => d).join('')} />
    ))
  }, [lanes, perMs, pitch])
  const done = useMemo(() => countStates(tasks).completed ?? 0, [tasks])

  function barAt({ offsetX: x, offsetY: y }: MouseEvent) {
    const lane = lanes[Math.floor(y / pitch)]
    const bar = lane?.find(({ to }) => to * perMs >= x) ?? lane?.at(-1)
    return bar && x >= bar.from * perMs - NEAR_PX && x <= bar.to * perMs + NEAR_PX ? { bar, x, y } : undefined
  }
  function open(event: MouseEvent) {
    const task = barAt(event)?.bar.task
    if (task) go(hrefOfTask(task.id))
  }
  const pointing = {
    onPointerMove: (event: MouseEvent) => setPointed(barAt(event)),
    onPointerLeave: () => setPointed(undefined),
    onClick: open,
  }

  return (
    <div class="chart">
      <div class="label">
        <bdi title={title}>{title}</bdi>
        <small>
          {done}/{tasks.filter(({ replaced }) => !replaced).length}
        </small>
      </div>
      <div class="plot">
        <svg
          class={pointed ? 'bars pointed' : 'bars'}
          height={lanes.length * pitch}
          role="img"
          aria-label={`When each task of ${title} worked`}
          {...pointing}
        >
          {paths}
        </svg>
        {pointed && (
          <div class="tip" data-flip={pointed.x > width / 2} style={{ left: `${pointed.x}px`, top: `${pointed.y}px` }}>
            <Mark state={stateOf(pointed.bar.task)} />
            <b>{pointed.bar.task.label}</b>
            <span>{duration(pointed.bar.to - pointed.bar.from)}</span>
            <span>{excerpt(doingOf(pointed.bar.task), 60)}</span>
          </div>
        )}
      </div>
    </div>
  )
}
