// `baton acp`: Baton as an editor's agent. Running other ACP agents under Baton is in `vendors/acp`.
import { randomBytes } from 'node:crypto'
import { Readable, Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'
import { type Flags, parseFlags } from '../config/flags.ts'
import { BatonError, type ErrorCode } from '../kernel/errors.ts'
import { version } from '../kernel/package.ts'
import type { Baton } from '../library/baton.ts'
import { folderOf, promptText, serversOf } from './requests.ts'
import { Session } from './session.ts'

const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {} },
}

const RPC_CODES: Partial<Record<ErrorCode, number>> = { invalid: -32602, 'not-found': -32002 }
const INTERNAL_ERROR = -32603

/** Serves on standard input and output until the client leaves or `signal` aborts. */
export async function serveAcp(baton: Baton, flags: Flags, signal: AbortSignal): Promise<void> {
  parseFlags(flags)
  const sessions = new Map<string, Session>()
  const connection = agentOf(baton, flags, sessions).connect(
    acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)),
  )
  signal.addEventListener('abort', () => connection.close())
  await connection.closed
  await Promise.all(Array.from(sessions.values(), (session) => session.close()))
}

function agentOf(baton: Baton, flags: Flags, sessions: Map<string, Session>): acp.AgentApp {
  let takesNotices = false

  function open(
    id: string,
    { params, client }: acp.AgentHandlerContext<acp.NewSessionRequest | acp.ResumeSessionRequest>,
  ) {
    const options = { ...flags, cwd: folderOf(params.cwd), mcpServers: serversOf(params.mcpServers) }
    return new Session(id, { baton, client, options, takesNotices })
  }

  async function reopen(request: acp.AgentHandlerContext<acp.ResumeSessionRequest>, replay: boolean) {
    const { sessionId } = request.params
    const session = open(sessionId, request)
    await sessions.get(sessionId)?.close()
    await session.load({ replay })
    sessions.set(sessionId, session)
    return {}
  }

  function find({ sessionId }: { sessionId: string }): Session {
    const session = sessions.get(sessionId)
    if (session) return session
    throw new BatonError('not-found', `The session ${JSON.stringify(sessionId)} is not open. Load it first.`)
  }

  async function list(cwd?: string | null): Promise<acp.ListSessionsResponse> {
    const folder = cwd && folderOf(cwd)
    const runs = (await baton.list()).filter((run) => run.kind === 'agent' && (!folder || run.cwd === folder))
    return {
      sessions: runs.map(({ run, label, updatedAt, ...rest }) => {
        return { sessionId: run, cwd: cwd || rest.cwd, title: label, updatedAt: new Date(updatedAt).toISOString() }
      }),
    }
  }

  return acp
    .agent({ name: 'baton' })
    .onRequest('initialize', ({ params }) => {
      takesNotices = Boolean(params.clientCapabilities?.session?.notices)
      const agentInfo = { name: 'baton', title: 'Baton', version: version() }
      return { protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: CAPABILITIES, agentInfo }
    })
    .onRequest('session/new', (request) =>
      refusing(async () => {
        const sessionId = `acp-${randomBytes(4).toString('hex')}`
        sessions.set(sessionId, open(sessionId, request))
        return { sessionId }
      }),
    )
    .onRequest('session/load', (request) => refusing(() => reopen(request, true)))
    .onRequest('session/resume', (request) => refusing(() => reopen(request, false)))
    .onRequest('session/list', ({ params }) => refusing(() => list(params.cwd)))
    .onRequest('session/prompt', ({ params }) => refusing(() => find(params).prompt(promptText(params.prompt))))
    .onRequest('session/close', ({ params }) =>
      refusing(async () => {
        await find(params).close()
        sessions.delete(params.sessionId)
      }),
    )
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel())
}

/** Gives a refusal its own message. The SDK would send "Internal error", and clients show nothing but the message. */
async function refusing<T>(handle: () => Promise<T>): Promise<T> {
  try {
    return await handle()
  } catch (error) {
    if (!(error instanceof BatonError)) throw error
    throw new acp.RequestError(RPC_CODES[error.code] ?? INTERNAL_ERROR, error.message)
  }
}
