// A person applies changes while another process owns the log, so what was applied is kept beside the snapshots.
import path from 'node:path'
import { textAt } from '../paths.ts'
import type { Delivery } from './apply.ts'
import { ensureFile, folderFor, type RunInWorkspace } from './own-files.ts'

export interface Receipt {
  /** The commit up to which the changes are in the folder. */
  applied: string
  /** A merge that is being written: up to which commit, and the folder's snapshots before and after it. */
  begun?: { to: string; before: string; after: string }
}

const fileOf = (where: RunInWorkspace, { key, into = 'workspace' }: Delivery) =>
  path.join(folderFor(where), 'applied', where.run, `${key}@${into}`)

export function readReceipt(where: RunInWorkspace, delivery: Delivery): Receipt {
  const text = textAt(fileOf(where, delivery))
  return text ? JSON.parse(text) : { applied: delivery.from }
}

export const writeReceipt = (where: RunInWorkspace, delivery: Delivery, receipt: Receipt): void =>
  ensureFile(fileOf(where, delivery), JSON.stringify(receipt), { flush: true })
