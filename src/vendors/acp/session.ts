import { Readable, Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'
import { quote } from '../../agent/inbox.ts'
import { version } from '../../kernel/package.ts'
import { tokensOf } from '../../kernel/values.ts'
import { withoutKeys } from '../../workspace/process/complaints.ts'
import { relayTo } from '../bridge/relay.ts'
import { endingOfError } from '../errors.ts'
import type { Program } from '../program.ts'
import { withGuides } from '../prompts.ts'
import { BRIDGE_NAME, type Ending, type Endpoint, type Exchange } from '../vendor.ts'
import { AcpReader } from './events.ts'

const AUTH_REQUIRED = -32000

/** An agent's errors have no common form, so these words are the only sign that time or a person can mend one. */
const MENDABLE =
  /rate.?limit|too many requests|quota|usage limit|credit|billing|overloaded|unavailable|api.?key|unauthori[sz]ed|authenticat|log(ged)?.?in|connect|network/i

/** Speaks the client's side of the protocol for one message. */
export async function converse(exchange: Exchange, program: Program): Promise<Ending> {
  const reader = new AcpReader(exchange)
  const stream = acp.ndJsonStream(
    Writable.toWeb(program.stdin),
    Readable.toWeb(program.stdout) as ReadableStream<Uint8Array>,
  )
  const client = acp
    .client({ name: 'baton' })
    .onRequest('session/request_permission', ({ params }) => decide(exchange, params))
  // Updates are taken as they are read: in order with the answer, and whether or not the SDK knows their kind.
  const readable = stream.readable.pipeThrough(
    new TransformStream<acp.AnyMessage, acp.AnyMessage>({
      transform(message, rest) {
        if ('method' in message && message.method === 'session/update') reader.read(message.params)
        else if ('jsonrpc' in message) rest.enqueue(message)
      },
    }),
  )
  try {
    return await client.connectWith({ ...stream, readable }, (agent) => talk(exchange, agent, reader))
  } catch (error) {
    if (error instanceof acp.RequestError) return refusal(exchange, error)
    await program.stop()
    return program.vanished()
  } finally {
    reader.close()
  }
}

async function talk(exchange: Exchange, agent: acp.ClientContext, reader: AcpReader): Promise<Ending> {
  const { place, report, session, bridge } = exchange
  const { protocolVersion, agentCapabilities } = await agent.request('initialize', {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientInfo: { name: 'baton', version: version() },
  })
  if (protocolVersion !== acp.PROTOCOL_VERSION) {
    const message = `It speaks version ${protocolVersion} of the protocol, and Baton version ${acp.PROTOCOL_VERSION}`
    return { kind: 'trouble', cause: 'start', message }
  }
  const can = agentCapabilities ?? {}
  const where = { cwd: place.cwd, mcpServers: bridge ? [serverAt(bridge, can)] : [] }
  const opened = session ? await reopen(agent, can, { ...where, sessionId: session }) : await open(agent, where)
  if (!opened) return { kind: 'lost' }
  const { sessionId, configOptions } = opened
  report.session(sessionId)

  const trouble = await chooseModel(exchange, agent, sessionId, configOptions ?? [])
  if (trouble) return trouble
  await exchange.task.run.commit()
  // The protocol has no system prompt. A session that has never replied may not have kept the instructions.
  const text = tokensOf(report.counted)
    ? exchange.prompt
    : `${quote('instructions', withGuides(exchange))}\n\n${exchange.prompt}`
  reader.begin(sessionId, text)
  const request: acp.PromptRequest = { sessionId, prompt: [{ type: 'text', text }] }
  const response = await agent.request('session/prompt', request)
  const answer = reader.finish('usage' in response ? response.usage : undefined)

  const { stopReason } = response
  if (stopReason === 'refusal') return { kind: 'failed', code: 'refusal', message: 'It refused the task' }
  if (stopReason === 'max_turn_requests') return { kind: 'failed', code: 'step-limit', message: 'It ran out of steps' }
  if (stopReason === 'cancelled') return { kind: 'crashed', message: 'cancelled its own turn.' }
  report.answered(answer, stopReason === 'max_tokens')
  return { kind: 'answered' }
}

const open = (agent: acp.ClientContext, request: acp.NewSessionRequest) => agent.request('session/new', request)

/** Undefined if the agent cannot continue the session. Agents have no one error for that. */
async function reopen(agent: acp.ClientContext, can: acp.AgentCapabilities, request: acp.LoadSessionRequest) {
  if (!can.sessionCapabilities?.resume && !can.loadSession) return undefined
  try {
    const state = await agent.request(can.sessionCapabilities?.resume ? 'session/resume' : 'session/load', request)
    return { ...state, sessionId: request.sessionId }
  } catch (error) {
    if (error instanceof acp.RequestError && error.code !== AUTH_REQUIRED) return undefined
    throw error
  }
}

async function chooseModel(
  { model, task }: Exchange,
  agent: acp.ClientContext,
  sessionId: string,
  options: acp.SessionConfigOption[],
): Promise<Ending | undefined> {
  if (!model) return undefined
  const option = options.find(({ category }) => category === 'model')
  if (option?.type !== 'select')
    return void task.say(`This ACP agent offers no choice of model, so ${model} is not used.`, 'warning')
  const choices = option.options.flatMap((each) => ('options' in each ? each.options : each)).map(({ value }) => value)
  const value = choices.find((each) => each === model) ?? choices.find((each) => each.endsWith(`/${model}`))
  if (!value)
    return {
      kind: 'trouble',
      cause: 'model',
      message: `It has no model ${model}. It has: ${choices.slice(0, 30).join(', ')}`,
    }
  await agent.request('session/set_config_option', { sessionId, configId: option.id, value })
  return undefined
}

/** Every agent takes a server on standard input and output, and only some take one on HTTP. */
function serverAt(bridge: Endpoint, can: acp.AgentCapabilities): acp.McpServer {
  if (!can.mcpCapabilities?.http) return { name: BRIDGE_NAME, ...relayTo(bridge) }
  const headers = [{ name: 'Authorization', value: `Bearer ${bridge.token}` }]
  return { type: 'http', name: BRIDGE_NAME, url: bridge.url, headers }
}

/** The sandbox is what holds the agent, so a request for permission is refused only if the mode rules it out. */
function decide(
  { place, services }: Exchange,
  { toolCall, options }: acp.RequestPermissionRequest,
): acp.RequestPermissionResponse {
  const isBarred =
    (place.mode === 'read-only' && /edit|delete|move/.test(toolCall.kind ?? '')) ||
    (place.mode !== 'full-access' && !services.settings.network && toolCall.kind === 'fetch')
  const option = options.find(({ kind }) => kind === (isBarred ? 'reject_once' : 'allow_once'))
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } }
}

function refusal(exchange: Exchange, { code, message: given }: acp.RequestError): Ending {
  const message = withoutKeys(given, exchange.services.env).slice(0, 500)
  if (code === AUTH_REQUIRED) return { kind: 'trouble', cause: 'login', message }
  if (!exchange.report.began) return { kind: 'trouble', cause: 'start', message }
  const status = Number(/(?:status|error|http|code):? ([45]\d\d)\b/i.exec(message)?.[1]) || undefined
  return endingOfError(exchange, message, status ?? (MENDABLE.test(message) ? undefined : 400))
}
