// Lists that draw only the rows in view, so that ten thousand cost what thirty do.
import type { ComponentChildren, RefObject } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'

const SPARE_ROWS = 10

export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 })
  useLayoutEffect(() => {
    const { current } = element
    if (!current) return
    const observer = new ResizeObserver(() => setSize({ width: current.clientWidth, height: current.clientHeight }))
    observer.observe(current)
    return () => observer.disconnect()
  }, [])
  return size
}

interface WindowedProps<T> {
  items: T[]
  rowHeight: number
  row(item: T, index: number): ComponentChildren
  /** A row that is brought into view whenever `key` changes. */
  reveal?: { index: number; key: unknown }
  /** For the element that scrolls. */
  attributes: Record<string, unknown>
}

export function Windowed<T>({ items, rowHeight, row, reveal, attributes }: WindowedProps<T>) {
  const box = useRef<HTMLDivElement>(null)
  const { height } = useSize(box)
  const [top, setTop] = useState(0)
  useLayoutEffect(() => {
    if (!box.current || !reveal || reveal.index < 0 || !height) return
    const y = reveal.index * rowHeight
    box.current.scrollTop = Math.min(y, Math.max(box.current.scrollTop, y + rowHeight - height))
  }, [reveal?.key, Boolean(reveal && reveal.index >= 0 && height)])

  const first = Math.max(0, Math.min(top, items.length) - SPARE_ROWS)
  const count = Math.ceil(height / rowHeight) + 2 * SPARE_ROWS
  const style = {
    '--row': `${rowHeight}px`,
    height: `${items.length * rowHeight}px`,
    paddingTop: `${first * rowHeight}px`,
  }
  return (
    <div {...attributes} ref={box} onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / rowHeight))}>
      <div class="window" style={style}>
        {items.slice(first, first + count).map((item, index) => row(item, first + index))}
      </div>
    </div>
  )
}

const MOVES: Record<string, number> = {
  j: 1,
  k: -1,
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 15,
  PageUp: -15,
  End: 1e9,
  Home: -1e9,
}

/** A cursor that keys move through a list. The focus stays on the list, because a row may leave the window. */
export function useCursor<T>(items: T[], idOf: (item: T) => string, keys: Record<string, (item: T) => void>) {
  const [id, moveTo] = useState<string>()
  const found = id === undefined ? -1 : items.findIndex((item) => idOf(item) === id)
  const index = Math.max(0, found)
  const current = items[index]

  function onKeyDown(event: KeyboardEvent) {
    if (!current || event.metaKey || event.ctrlKey || event.altKey) return
    const move = MOVES[event.key]
    const next = move && items[Math.max(0, Math.min(items.length - 1, index + move))]
    if (next) moveTo(idOf(next))
    keys[event.key]?.(current)
    if (next || keys[event.key]) event.preventDefault()
  }
  const attributes = { tabIndex: 0, 'data-keys': true, 'aria-activedescendant': 'cursor', onKeyDown }
  const rowAttributes = (at: number) => ({ id: at === index ? 'cursor' : undefined, tabIndex: -1 })
  return { moveTo, reveal: { index: found, key: id }, attributes, rowAttributes }
}
