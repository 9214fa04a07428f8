// What a goal must meet, how far it has come, and the evidence, round by round.

import type { CheckResult, Verdict } from '../../../goals/facts.ts'
import { type State, stageOf } from '../../../library/states.ts'
import type { TaskSummary } from '../../../library/summary.ts'
import type { Round } from '../../rounds.ts'
import { capitalised } from '../model/states.ts'
import { Callout } from '../parts/callout.tsx'
import { Few, Section } from '../parts/layout.tsx'
import { Icon, Mark } from '../parts/marks.tsx'
import { Output } from '../parts/text.tsx'
import { hrefOfTask } from '../route.ts'
import { request, useLoaded } from '../server.ts'

export function Goal({ task: { id, goal, parent, status } }: { task: TaskSummary }) {
  const { value: rounds = [] } = useLoaded(() => request<Round[]>(`tasks/${id}/rounds`), [goal?.revision])
  if (!goal) return null
  const { objective, criteria, checklist, findings, pause, evidence } = goal
  const stage = capitalised(stageOf(goal))
  return (
    <>
      {pause && parent && (
        <Callout state="paused" title="The goal is paused">
          {pause.message}
        </Callout>
      )}
      <Section title="Goal" aside={stage}>
        <p class="objective">{objective}</p>
        <div class="columns">
          {criteria.length > 0 && (
            <div>
              <h3>Criteria</h3>
              <ol class="criteria">
                {criteria.map((text, index) => (
                  <li key={index}>{text}</li>
                ))}
              </ol>
            </div>
          )}
          {checklist.length > 0 && (
            <div>
              <h3>
                Checklist{' '}
                <span class="quiet">
                  {checklist.filter(({ done }) => done).length}/{checklist.length}
                </span>
              </h3>
              {checklist.map(({ text, done }, index) => (
                <p key={index} class="item">
                  <Mark state={done ? 'completed' : 'queued'} />
                  {text}
                </p>
              ))}
            </div>
          )}
        </div>
        {!evidence && findings.length > 0 && <h3>Still to mend</h3>}
        {!evidence && <Findings findings={findings} />}
      </Section>
      {rounds.length > 0 && (
        <Section title="Rounds" aside={evidence && `Checked on tree ${evidence.tree.slice(0, 10)}`}>
          <Few
            items={rounds.toReversed()}
            first={6}
            each={(round) => (
              <RoundDetails key={round.number} round={round} now={status} last={round === rounds.at(-1)} />
            )}
          />
        </Section>
      )}
    </>
  )
}

const OUTCOMES: Record<Round['outcome'], { state?: State; text: string }> = {
  open: { text: 'Not over' },
  unclaimed: { state: 'cancelled', text: 'No claim of completion' },
  rejected: { state: 'failed', text: 'Claim rejected' },
  accepted: { state: 'completed', text: 'Claim accepted' },
}

function RoundDetails({ round, now, last }: { round: Round; now: State; last: boolean }) {
  const { number, claim, checks, verdicts, findings, outcome } = round
  const { state = now === 'waiting' ? 'running' : now, text } = OUTCOMES[outcome]
  const tally = (passed: number, total: number, noun: string) => (total ? `${noun} ${passed}/${total}` : [])
  const passes = [
    tally(checks.filter(({ passed }) => passed).length, checks.length, 'checks'),
    tally(verdicts.filter(({ verdict }) => verdict === 'pass').length, verdicts.length, 'verifiers'),
  ].flat()
  return (
    <details class="round" open={last}>
      <summary>
        <Icon name="chevron" />
        <Mark state={state} />
        <b>Round {number}</b>
        <span class="words">{findings[0] ? `${text}: ${findings[0]}` : text}</span>
        <span class="quiet wide-only">{passes.join(' · ')}</span>
      </summary>
      {claim && (
        <p class="claim">
          <span class="quiet">The worker claimed {claim.kind === 'blocked' ? 'to be blocked' : 'completion'}: </span>
          {claim.summary}
        </p>
      )}
      {checks.map((check, index) => (
        <Check key={index} {...check} />
      ))}
      {verdicts.map((verdict) => (
        <Ruling key={verdict.task} {...verdict} />
      ))}
      <Findings findings={findings} />
    </details>
  )
}

const Findings = ({ findings }: { findings: string[] }) =>
  findings.length ? (
    <ul class="findings">
      {findings.map((text, index) => (
        <li key={index}>{text}</li>
      ))}
    </ul>
  ) : null

const Check = ({ command, passed, exitCode, timedOut, output }: CheckResult) => (
  <div class="item">
    <Mark state={passed ? 'completed' : 'failed'} />
    <div>
      <code>{command}</code> <span class="quiet">{timedOut ? 'timed out' : `exit ${exitCode}`}</span>
      {!passed && output.trim() && <Output text={output} />}
    </div>
  </div>
)

const RULINGS = { pass: 'completed', fail: 'failed', unverifiable: 'asking' } as const

const Ruling = ({ task, verdict, evidence }: Verdict) => (
  <div class="item">
    <Mark state={RULINGS[verdict]} />
    <p>
      <a href={hrefOfTask(task)}>Verifier: {verdict}.</a> {evidence}
    </p>
  </div>
)
