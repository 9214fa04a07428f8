// The address is the page's state: `/`, `/runs/RUN` or `/tasks/TASK`, with the tab and the filter in the query.
import { signal } from '@preact/signals'

export interface Route {
  run?: string
  task?: string
  tab?: string
  show?: string
  q?: string
}

function read(): Route {
  const [, kind, id] = location.pathname.split('/')
  const { tab, show, q } = Object.fromEntries(new URLSearchParams(location.search))
  return { run: id?.split('.')[0] || undefined, task: kind === 'tasks' ? id : undefined, tab, show, q }
}

export const route = signal<Route>({})

export function hrefOf({ run, task, ...rest }: Route): string {
  const query = new URLSearchParams(Object.entries(rest).filter(([, value]) => value))
  return (task ? `/tasks/${task}` : run ? `/runs/${run}` : '/') + (query.size ? `?${query}` : '')
}

/** A task of the run that is open, or with none its overview. The filter stays. */
export const hrefOfTask = (task?: string, tab?: string): string => hrefOf({ ...route.value, task, tab })

export function go(href: string, how: 'pushState' | 'replaceState' = 'pushState'): void {
  if (href !== location.pathname + location.search) history[how](null, '', href)
  route.value = read()
}

/** Changes the filter, and adds nothing to the history. */
export const refine = (change: Route): void => go(hrefOf({ ...route.value, ...change }), 'replaceState')

export function followLinks(): void {
  route.value = read()
  addEventListener('popstate', () => (route.value = read()))
  addEventListener('click', (event) => {
    const href = (event.target as Element).closest('a[href^="/"]')?.getAttribute('href')
    if (!href || event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey) return
    event.preventDefault()
    go(href)
  })
}
