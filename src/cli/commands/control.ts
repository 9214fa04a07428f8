import type { Command } from 'commander'
import type { Baton } from '../../library/baton.ts'
import { runOf } from '../../library/inspect.ts'
import { openBaton } from '../library.ts'
import { type CommonFlags, withCommonFlags } from '../options.ts'
import { printError, printJson } from '../output.ts'

type Flags = CommonFlags & { nextTurn?: boolean }

export function controlCommands(program: Command): void {
  function control(
    usage: string,
    summary: string,
    act: (baton: Baton, id: string, text: string, flags: Flags) => Promise<void>,
  ) {
    return withCommonFlags(program.command(usage))
      .description(summary)
      .action(async function (this: Command) {
        const [id = '', text = ''] = this.args
        const flags = this.opts<Flags>()
        const baton = openBaton(flags.C)
        await act(baton, id, text, flags)
        const run = await baton.summary(runOf(id))
        if (flags.json) printJson(run)
        else if (run.status !== 'paused' && run.status !== 'interrupted')
          printError(`Done. ${run.run} is ${run.status}.`)
        else printError(`Done. ${run.run} is ${run.status}. To go on: baton resume ${run.run}`)
      })
  }

  control('send <task> <text>', 'send a message to an agent or a goal', (baton, task, text, { nextTurn }) =>
    baton.send(task, text, { nextTurn }),
  ).option('--next-turn', 'wait until it has answered, instead of joining its next step')
  control('answer <task> <value>', 'answer a workflow’s question', async (baton, task, value) =>
    (await import('../view/answer.ts')).answerNext(baton, task, value),
  )
  control('approve <task>', 'let a command run outside the sandbox', (baton, task) => baton.approve(task))
  control('deny <task>', 'refuse to let a command run outside the sandbox', (baton, task) => baton.deny(task))
  control('interrupt <task>', 'end an agent’s turn, keeping its inbox and children', (baton, task) =>
    baton.interrupt(task),
  )
  control('pause <run>', 'stop a run so that it can be resumed', (baton, run) => baton.pause(run))
  control('cancel <task>', 'stop a run, or one task and all under it', (baton, task) => baton.cancel(task))
}
