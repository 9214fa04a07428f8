import { conclude } from '../agent/conclude.ts'
import type { Provider, Turn } from '../agent/provider.ts'
import type { AgentTask } from '../agent/spec.ts'
import { failed, type Outcome } from '../kernel/values.ts'
import { oncePerObject } from '../util/once.ts'
import { runExchange } from './exchange.ts'
import { modelFor } from './models.ts'
import { promptFor } from './prompts.ts'
import { SessionState } from './state.ts'
import type { Ending, Vendor } from './vendor.ts'

/** A vendor's program as the back end of one run's agents. */
export function providerOf(name: string, vendor: Vendor): Provider {
  let checked: Promise<void> | undefined
  let caveat = vendor.caveat
  return {
    name,
    ownModels: true,
    capabilities: { schema: true, persona: true, followUps: true, fork: false, ...vendor.capabilities },

    async check(services, model) {
      await modelFor(services, name, vendor, model)
      await (checked ??= vendor.check(services))
    },

    async billing(services) {
      const model = await modelFor(services, name, vendor)
      const { modelFlag } = services.settings
      const unused = modelFlag && !model ? `; ${modelFlag} is for built-in agents` : ''
      const payer = `${vendor.title} (its own account, ${model ?? 'its default model'}${unused})`
      return { payer, priced: await vendor.priced(services, model) }
    },

    async turn(turn) {
      const { task, services, place } = turn
      // A resumed agent was checked by another process, perhaps on another machine.
      await (checked ??= vendor.check(services))
      if (caveat && place.mode !== 'full-access') {
        task.say(caveat, 'warning')
        caveat = undefined
      }
      return takeTurn(vendor, turn, await modelFor(services, name, vendor, task.spec.model))
    },
  }
}

/** Each pass does whatever the log says is next, so a resumed turn and a new one are the same code. */
async function takeTurn(vendor: Vendor, turn: Turn, model: string | undefined): Promise<Outcome> {
  const { task, services, schema } = turn
  const state = stateOf(task)
  let restarts = services.settings.limits.vendorRestarts

  for (let cut = turn.resumed; ; cut = true) {
    const outcome = await conclude(task, state.turn, schema)
    if (outcome) return outcome

    const prompt = promptFor(turn, state, cut)
    const ending = await task.request(() =>
      services.change(task, () => runExchange(vendor, turn, state, { prompt, model })),
    )
    if (state.turn.stopped) continue
    task.attempt.check()

    switch (ending.kind) {
      case 'lost':
        task.write({ type: 'vendor.session', id: null })
        task.say(`${vendor.title} has lost this agent's session, so it starts afresh.`, 'warning')
        break
      case 'crashed':
      case 'silent':
        if (restarts-- > 0) task.say(`${vendor.title} ${ending.message} Starting it again.`, 'warning')
        else if (ending.kind === 'crashed') return failed('vendor', `${vendor.title} ${ending.message}`)
        else return pause(task, `${vendor.title} ${ending.message} Check that it can reach its service`)
        break
      case 'trouble':
        // `--model` on resume would not replace a model that was named for this agent, so a pause could not mend it.
        if (ending.cause === 'model' && task.spec.model) return failed('model-error', describe(vendor, ending))
        return pause(task, `${describe(vendor, ending)} ${remedyFor(vendor, ending)}`)
      case 'failed':
        return failed(ending.code, describe(vendor, ending))
    }
  }
}

const describe = ({ title }: Vendor, { message }: { message: string }) => `${title}: ${message.replace(/\.?$/, '.')}`

function remedyFor({ login }: Vendor, { cause }: Extract<Ending, { kind: 'trouble' }>): string {
  return {
    login,
    model: 'Choose another with --model',
    start: 'Check its command, and that it is up to date',
    service: 'Wait until it can work again, or add to its allowance',
  }[cause]
}

const pause = (task: AgentTask, remedy: string) =>
  task.pause({ code: 'infra', message: `${remedy}, then: baton resume ${task.run.id}` })

const stateOf = oncePerObject((task: AgentTask) => task.follow(new SessionState()))
