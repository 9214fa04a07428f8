import { useState } from 'preact/hooks'
import { useAction } from './action.tsx'

interface ComposerProps {
  label: string
  verb: string
  hint?: string
  submit(text: string): Promise<unknown>
}

/** Enter sends and Shift-Enter starts a line. What is refused stays, to be corrected. */
export function Composer({ label, verb, hint, submit }: ComposerProps) {
  const [text, setText] = useState('')
  const [busy, perform] = useAction()
  function send(event: Event) {
    event.preventDefault()
    if (text.trim()) void perform(() => submit(text).then(() => setText((now) => (now === text ? '' : now))))
  }
  return (
    <form class="composer" onSubmit={send}>
      <textarea
        rows={1}
        aria-label={label}
        placeholder={label}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !event.isComposing && send(event)}
      />
      <button type="submit" class="primary" aria-busy={busy} disabled={!text.trim()}>
        {verb}
      </button>
      {hint && <small>{hint}</small>}
    </form>
  )
}
