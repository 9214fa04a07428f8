import { BatonError } from '../../kernel/errors.ts'
import type { Baton } from '../../library/baton.ts'
import type { RunHandle } from '../../library/handle.ts'
import { opening, outcomeOf } from '../attend.ts'
import { openBaton } from '../library.ts'
import { runOptions, type StartFlags } from '../options.ts'
import { printJson } from '../output.ts'
import { surfaceOf } from '../view/line.ts'
import { advise, closing } from '../view/summary.ts'
import { Conversation } from './conversation.ts'

export async function chat(id: string | undefined, flags: StartFlags): Promise<void> {
  const baton = openBaton(flags.C)
  const surface = surfaceOf(process.stderr)
  const options = runOptions(flags)
  const interactive = options.attended && surfaceOf(process.stdout).redraws && !flags.json
  const { talk } = await (interactive ? import('./screen.ts') : import('./piped.ts'))

  const handle = await open(baton, id, options)
  const conversation = new Conversation(baton, handle)
  const outcome = outcomeOf(handle)
  surface.write(opening(handle))
  await talk(conversation, { ...flags, ...options })

  const run = await outcome
  if (flags.json) printJson(await handle.result)
  surface.write([...closing(run, surface.width), advise('To reopen it', `baton chat ${run.run}`)])
}

async function open(baton: Baton, id: string | undefined, options: StartFlags): Promise<RunHandle> {
  if (options.detach) throw new BatonError('invalid', 'A chat cannot be detached. Use: baton run PROMPT --detach')
  if (id === undefined) return baton.chat(options)
  if (options.id) throw new BatonError('invalid', `--id names a new chat, and ${id} has a name. Leave one of them out.`)
  const { kind } = await baton.summary(id)
  if (kind !== 'agent')
    throw new BatonError('invalid', `${id} is a ${kind}, and only an agent can chat. To go on: baton resume ${id}`)
  return baton.resume(id, { ...options, chatting: true })
}
