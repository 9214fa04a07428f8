// A person applies changes while another process owns the log, so what was applied is kept beside the snapshots.
import path from 'node:path'
import { textAt } from '../paths.ts'
import type { Delivery } from './apply.ts'
import { folderFor, keep, type RunInWorkspace } from './shadow.ts'

export interface Receipt {
  /** The commit up to which the changes are in the folder. */
  applied: string
  /** Written before the files are. */
  begun?: { to: string; before: string; after: string }
}

const fileOf = ({ home, run, workspace }: RunInWorkspace, { key, into = 'workspace' }: Delivery) =>
  path.join(folderFor(home, workspace.root), 'applied', run, `${key}@${into}`)

export function readReceipt(where: RunInWorkspace, delivery: Delivery): Receipt {
  const text = textAt(fileOf(where, delivery))
  return text ? JSON.parse(text) : { applied: delivery.from }
}

export const writeReceipt = (where: RunInWorkspace, delivery: Delivery, receipt: Receipt): void =>
  keep(fileOf(where, delivery), JSON.stringify(receipt), { flush: true })
