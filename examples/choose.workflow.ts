/// <reference types="baton-agents/workflow" />
// baton workflow examples/choose.workflow.ts --args 'Speed up the start of the CLI.'
//
// At a terminal it asks you. Anywhere else it pauses until: baton answer RUN 2 && baton resume RUN
export const meta = { name: 'choose', description: 'Proposes three plans, and carries out the one that a person picks.' }

const AIMS = ['the smallest change', 'the least risk', 'the best design']

const drafts = await parallel(
  AIMS.map((aim) => () => agent(`Plan this in under 100 words, aiming for ${aim}: ${args}`, { label: aim, agentType: 'plan' })),
)
const plans = drafts.filter((plan) => plan !== null)
if (plans.length === 0) throw new Error('No plan was made.')

const menu = plans.map((plan, index) => `${index + 1}. ${plan}`).join('\n\n')
const choice = await ask<number>(`${menu}\n\nWhich one? 0 is none.`, {
  schema: { type: 'integer', minimum: 0, maximum: plans.length },
})
if (choice === 0) return 'Nothing was changed.'
return agent(`${args}\n\nFollow this plan:\n${plans[choice - 1]}`, { label: 'carry it out' })
