import { BatonError } from './errors.ts'
import type { Command, Source } from './events.ts'
import type { GroupCommit } from './group-commit.ts'
import type { Run } from './run.ts'
import type { Store } from './store.ts'

const PERSON: Source = { from: 'person' }

/** The commands that people post to a run from any process. Each leaves the store in the commit that carries it out. */
export class Mailbox {
  readonly #run: Run
  readonly #store: Store
  readonly #commits: GroupCommit
  /** Requests to pause stay in the store until the run closes, so that the next owner obeys them if this one dies. */
  readonly #pauses = new Set<number>()
  #isOpen = false
  #reading: Promise<void> = Promise.resolve()

  constructor(run: Run, store: Store, commits: GroupCommit) {
    this.#run = run
    this.#store = store
    this.#commits = commits
  }

  /** Commands are carried out only between `open` and `close`. Any others wait for the next owner. */
  open(): void {
    this.#isOpen = true
  }

  close(): void {
    this.#isOpen = false
  }

  /** Carries out the commands that are waiting, one reading at a time. Never rejects. */
  read(): Promise<void> {
    if (this.#isOpen) this.#reading = this.#reading.then(() => this.#readAll()).catch((error) => this.#run.stall(error))
    return this.#reading
  }

  /** Resolves when the readings that have begun are over. */
  settled(): Promise<void> {
    return this.#reading
  }

  /** Takes the requests to pause out of the store, with the next commit. */
  clearPauses(): void {
    for (const id of this.#pauses) this.#commits.removeMail(id)
  }

  async #readAll(): Promise<void> {
    for (const { id, command } of await this.#store.mail(this.#run.id)) {
      await carryOut(this.#run, command, id).catch((error) => reportRefusal(this.#run, command, error))
      if (command.type === 'pause') this.#pauses.add(id)
      else this.#commits.removeMail(id)
    }
    await this.#commits.settle()
  }
}

/** Safe to repeat, since a crash may come before the commit that removes the command. */
async function carryOut(run: Run, command: Command, mail: number): Promise<unknown> {
  switch (command.type) {
    case 'send': {
      const { text, delivery, data } = command
      return run.scheduler.deliver(command.task, { text, delivery, data, key: `mail#${mail}` }, PERSON)
    }
    case 'answer':
      return run.tree.use(command.task, (state) => {
        if (state.record.questions?.some(({ key }) => key === command.key))
          run.tree.write(state, { type: 'answered', key: command.key, value: command.value })
      })
    case 'interrupt':
      return run.scheduler.interrupt(command.task, PERSON)
    case 'cancel':
      return run.scheduler.stop(command.task, PERSON)
    case 'pause':
      return run.pause(run.pausedByPerson)
  }
}

/** The sender checked the command against the state that it saw, and may be gone by now, so the log is told instead. */
async function reportRefusal(run: Run, command: Command, error: unknown): Promise<void> {
  // A store that is out of reach says nothing against the command, which stays for the next owner.
  if (!(error instanceof BatonError) || error.code === 'store') throw error
  const text = `A ${command.type} command was not carried out: ${error.message}`
  await run.tree.use(run.id, (root) => run.tree.write(root, { type: 'said', level: 'warning', text }))
}
