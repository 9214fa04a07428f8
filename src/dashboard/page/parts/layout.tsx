import type { ComponentChildren } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { TaskSummary } from '../../../library/summary.ts'
import { hrefOfTask } from '../route.ts'
import { connection } from '../server.ts'

interface SectionProps {
  title: string
  aside?: ComponentChildren
  children: ComponentChildren
}

export const Section = ({ title, aside, children }: SectionProps) => (
  <section class="section" aria-label={title}>
    <header>
      <h2>{title}</h2>
      <div class="aside">{aside}</div>
    </header>
    {children}
  </section>
)

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="empty">
    <h2>{title}</h2>
    {children}
  </div>
)

/** What stands in for something that has not loaded. The top bar already tells of a lost connection. */
export const Pending = ({ what, error }: { what: string; error?: string }) =>
  error && connection.value === 'open' ? (
    <Empty title={`Cannot show ${what}`}>
      <p>{error}</p>
    </Empty>
  ) : (
    <p class="empty loading">Loading {what}…</p>
  )

export const TaskLink = ({ task }: { task: TaskSummary }) => <a href={hrefOfTask(task.id)}>{task.label || task.id}</a>

interface FewProps<T> {
  items: T[]
  first: number
  each(item: T): ComponentChildren
}

/** The first few of a list that may be long, and more on request. */
export function Few<T>({ items, first, each }: FewProps<T>) {
  const [count, setCount] = useState(first)
  return (
    <>
      {items.slice(0, count).map(each)}
      {items.length > count && (
        <button type="button" class="link more" onClick={() => setCount(count + 50)}>
          {items.length - count} more
        </button>
      )}
    </>
  )
}

/** The tab's title tells a person who is elsewhere that they are needed. */
export function useTitle(title: string, waiting = 0): void {
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ''}${title} · Baton`
  }, [title, waiting])
}
