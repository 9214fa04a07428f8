import type { ComponentChildren } from 'preact'
import type { State } from '../../../library/states.ts'
import { Mark } from './marks.tsx'

interface CalloutProps {
  state: State
  title: ComponentChildren
  actions?: ComponentChildren
  children?: ComponentChildren
}

export const Callout = ({ state, title, actions, children }: CalloutProps) => (
  <article class={`callout is-${state}`}>
    <Mark state={state} />
    <h3>{title}</h3>
    <div class="body">{children}</div>
    {actions && <div class="buttons">{actions}</div>}
  </article>
)
