import { useMemo } from 'preact/hooks'
import { refine, route } from '../route.ts'
import { Icon } from './marks.tsx'

export type Choices<T> = Record<string, { title: string; test(item: T): boolean }>

/** The test that the address asks for, if it asks for one. */
export function useFilter<T>(choices: Choices<T>, textOf: (item: T) => string): ((item: T) => boolean) | undefined {
  const { show = '', q = '' } = route.value
  return useMemo(() => {
    const test = choices[show]?.test
    const words = q.toLowerCase().split(/\s+/).filter(Boolean)
    if (!test && !words.length) return undefined
    return (item: T) => (test?.(item) ?? true) && words.every((word) => textOf(item).toLowerCase().includes(word))
  }, [show, q])
}

export function Filter<T>({ items, choices, what }: { items: T[]; choices: Choices<T>; what: string }) {
  const { show = '', q = '' } = route.value
  const counted = useMemo(
    () => Object.entries(choices).map(([key, { title, test }]) => ({ key, title, count: items.filter(test).length })),
    [items],
  )
  const toList = ({ key }: KeyboardEvent) =>
    key === 'ArrowDown' && document.querySelector<HTMLElement>('[data-keys]')?.focus()
  return (
    <div class="filter">
      <div class="chips">
        {[{ key: '', title: 'All', count: items.length }, ...counted]
          .filter(({ key, count }) => count || !key || key === show)
          .map(({ key, title, count }) => (
            <button key={key} type="button" aria-pressed={key === show} onClick={() => refine({ show: key })}>
              {title} <span>{count.toLocaleString('en')}</span>
            </button>
          ))}
      </div>
      <label class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label={`Search ${what}`}
          placeholder={`Search ${what}`}
          value={q}
          onInput={(event) => refine({ q: event.currentTarget.value })}
          onKeyDown={toList}
        />
      </label>
    </div>
  )
}
