import { go, hrefOfTask, route } from './route.ts'

export const KEYS: [string[], string][] = [
  [['j', 'k'], 'Next and previous in the list'],
  [['Enter'], 'Open'],
  [['←', '→'], 'Fold and unfold'],
  [['/'], 'Search'],
  [['m'], 'Write to the task'],
  [['Esc'], 'Back to the overview, then to the runs'],
  [['?'], 'These keys'],
]

const find = (selector: string) => document.querySelector<HTMLElement>(selector)

/** No key gives a command: a stray one must never approve or cancel anything. */
const ACTIONS: Record<string, () => void> = {
  j: () => find('[data-keys]')?.focus(),
  k: () => find('[data-keys]')?.focus(),
  '/': () => find('[type=search]')?.focus(),
  m: () => find('.composer textarea')?.focus(),
  '?': () => find('#keys')?.togglePopover(),
  Escape: () => go(route.value.task ? hrefOfTask() : '/'),
}

export function listenForKeys(): void {
  addEventListener('keydown', (event) => {
    const { key, metaKey, ctrlKey, altKey, defaultPrevented } = event
    const target = event.target as HTMLElement
    if (metaKey || ctrlKey || altKey || defaultPrevented || find('dialog[open]')) return
    if (key === 'Escape' && find(':popover-open')) return
    if (target.matches('input, textarea')) return key === 'Escape' ? target.blur() : undefined
    if (!Object.hasOwn(ACTIONS, key)) return
    event.preventDefault()
    ACTIONS[key]?.()
  })
}
