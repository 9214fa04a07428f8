// Giving a command: the wait, the question before one that cannot be undone, and the word on how it went.
import { signal } from '@preact/signals'
import type { ComponentChildren } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { Icon } from './marks.tsx'

const TOAST_MS = 5000
const toast = signal<{ text: string; failed?: true } | undefined>(undefined)

export function say(text: string): void {
  const shown = (toast.value = { text })
  setTimeout(() => toast.value === shown && (toast.value = undefined), TOAST_MS)
}

/** A refusal stays until it is dismissed, since it names the remedy. */
export const Toasts = () => (
  <div class="toasts" role="status">
    {toast.value && (
      <p class={toast.value.failed && 'failed'}>
        <span>{toast.value.text}</span>
        <button type="button" class="plain" aria-label="Dismiss" onClick={() => (toast.value = undefined)}>
          <Icon name="close" />
        </button>
      </p>
    )}
  </div>
)

/** Whether a command is under way, and a function that runs one. While one is under way, further calls do nothing. */
export function useAction(): [boolean, (act: () => Promise<unknown>) => Promise<void>] {
  const [busy, setBusy] = useState(false)
  async function perform(act: () => Promise<unknown>) {
    if (busy) return
    setBusy(true)
    toast.value = undefined
    await act().catch((error: Error) => (toast.value = { text: error.message, failed: true }))
    setBusy(false)
  }
  return [busy, perform]
}

interface ActionProps {
  act(): Promise<unknown>
  children: ComponentChildren
  primary?: boolean
  /** For a command that cannot be undone: what the person must confirm first. */
  warning?: string
}

export function Action({ act, children, primary, warning }: ActionProps) {
  const [busy, perform] = useAction()
  const dialog = useRef<HTMLDialogElement>(null)
  const onClick = () => (dialog.current ? dialog.current.showModal() : perform(act))
  const confirm = () => {
    dialog.current?.close()
    void perform(act)
  }
  return (
    <>
      <button type="button" class={primary ? 'primary' : ''} aria-busy={busy} onClick={onClick}>
        {children}
      </button>
      {warning && (
        <dialog ref={dialog} aria-label={warning}>
          <p>{warning}</p>
          <div class="buttons">
            <button type="button" onClick={() => dialog.current?.close()}>
              Keep it
            </button>
            <button type="button" class="danger" onClick={confirm}>
              {children}
            </button>
          </div>
        </dialog>
      )}
    </>
  )
}
