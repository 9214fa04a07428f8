import { BatonError } from './errors.ts'
import type { Command, Source } from './events.ts'
import type { Run } from './run.ts'

const PERSON: Source = { from: 'person' }

/** Carries out a person's command. It is safe to repeat, since a crash may come between it and its receipt. */
export async function carryOut(run: Run, command: Command, mail: number): Promise<void> {
  try {
    switch (command.type) {
      case 'send': {
        const { text, delivery, data } = command
        await run.scheduler.deliver(command.task, { text, delivery, data, key: `mail#${mail}` }, PERSON)
        return
      }
      case 'answer':
        return await run.tree.use(command.task, (state) => {
          if (state.record.questions?.some(({ key }) => key === command.key))
            run.tree.write(state, { type: 'answered', key: command.key, value: command.value })
        })
      case 'interrupt':
        return await run.scheduler.interrupt(command.task, PERSON)
      case 'cancel':
        return await run.scheduler.stop(command.task, PERSON)
      case 'pause':
        return run.pause(run.pausedByPerson)
    }
  } catch (error) {
    // A store that is out of reach says nothing against the command, which stays for the next owner.
    if (!(error instanceof BatonError) || error.code === 'store') throw error
    // The sender checked the command against the state that it saw, and may be gone by now.
    const text = `A ${command.type} command was not carried out: ${error.message}`
    await run.tree.use(run.id, (root) => run.tree.write(root, { type: 'said', level: 'warning', text }))
  }
}
