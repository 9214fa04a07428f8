import { KEYS } from '../keys.ts'
import { Empty } from '../parts/layout.tsx'
import { Icon, Pill } from '../parts/marks.tsx'
import { hrefOf, route } from '../route.ts'
import { connection } from '../server.ts'

const THEME = 'baton-theme'
const { style } = document.documentElement
style.colorScheme = localStorage.getItem(THEME) ?? ''

/** To the other theme than the system's, and back to following the system. */
function switchTheme(): void {
  const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark'
  style.colorScheme = style.colorScheme === other ? '' : other
  localStorage.setItem(THEME, style.colorScheme)
}

export function TopBar() {
  const { run } = route.value
  const isLost = connection.value === 'lost'
  return (
    <header class="top">
      <nav aria-label="Breadcrumb">
        <a href="/" class="brand">
          <img src="/icon.svg" alt="" width="20" height="20" />
          Baton
        </a>
        <a href="/">Runs</a>
        {run && <a href={hrefOf({ run })}>{run}</a>}
      </nav>
      <span role="status" title={isLost ? 'Start baton ui, and open the URL that it prints' : undefined}>
        {isLost && <Pill state="interrupted" text="No answer from baton ui" />}
      </span>
      <button type="button" class="plain wide-only" aria-label="Keys" title="Keys (?)" popovertarget="keys">
        <Icon name="keys" />
      </button>
      <button type="button" class="plain" aria-label="Switch the theme" title="Light or dark" onClick={switchTheme}>
        <Icon name="theme" />
      </button>
      <dl id="keys" popover="auto">
        {KEYS.map(([keys, meaning]) => (
          <div key={meaning} class="key-row">
            <dt>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </header>
  )
}

export const Locked = () => (
  <Empty title="This browser does not have the token">
    <p>
      Open the URL that <code>baton ui</code> printed, in any tab. This one then carries on by itself.
    </p>
  </Empty>
)
