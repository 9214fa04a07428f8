import { faultOf } from '../models/faults.ts'
import { withoutKeys } from '../workspace/process/complaints.ts'
import type { Ending, Exchange } from './vendor.ts'

const LOGIN = /log(ged)?.?in|sign.?in|authenticat|unauthori[sz]ed|api.?key|environment variable/i

/** What follows from an error that a vendor passes on from its model. An error with no status is taken for an outage. */
export function endingOfError({ services }: Exchange, said: string, statusCode?: number): Ending {
  const { kind, message } = faultOf({ message: withoutKeys(said, services.env), statusCode })
  const plain = message.replace(/^HTTP \d+: /, '')
  if (kind !== 'setup' && kind !== 'passing')
    return { kind: 'failed', code: kind === 'effort' ? 'model-error' : kind, message: plain }
  const isLogin = statusCode === 401 || statusCode === 403 || (!statusCode && LOGIN.test(said))
  const isModel = kind === 'setup' && (statusCode === 404 || /\bmodel/i.test(said))
  return { kind: 'trouble', cause: isLogin ? 'login' : isModel ? 'model' : 'service', message: plain }
}
