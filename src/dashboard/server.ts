// Who may reach the dashboard, and the page's files. The page holds no data: all of that is behind the token.
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import { getRequestListener } from '@hono/node-server'
import { Hono } from 'hono'
import { secureHeaders } from 'hono/secure-headers'
import { timingSafeEqual } from 'hono/utils/buffer'
import { getMimeType } from 'hono/utils/mime'
import { packageFile } from '../kernel/package.ts'
import type { Baton } from '../library/baton.ts'
import { api } from './api.ts'
import { listenOn, listenOnOwnPort, rememberPort } from './port.ts'
import { type Access, accessFor } from './token.ts'

/** With any port, since a tunnel may change it. Another name is another site's, pointed at this address. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

const [SELF, NONE] = [["'self'"], ["'none'"]]
const POLICY = {
  defaultSrc: NONE,
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
  scriptSrc: SELF,
  styleSrc: SELF,
  fontSrc: SELF,
  imgSrc: SELF,
  connectSrc: SELF,
  requireTrustedTypesFor: ["'script'"],
  trustedTypes: NONE,
}

function application(baton: Baton, { token, key, challenge }: Access): Hono {
  const app = new Hono()
  app.use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false, xFrameOptions: 'DENY' }))
  app.use(async (c, next) => {
    if (!OWN_HOST.test(c.req.header('host') ?? '')) return c.text('The dashboard answers only to localhost.', 403)
    c.header('cache-control', 'no-store')
    return next()
  })
  app.use('/api/*', async (c, next) => {
    const given = c.req.header('authorization')?.replace(/^bearer +/i, '') ?? ''
    if (await timingSafeEqual(given, token)) return next()
    const message = 'This needs the token in the URL that `baton ui` prints.'
    return c.json({ code: 'denied', message, challenge }, 401, { 'www-authenticate': 'Bearer' })
  })
  app.get('/api/key', (c) => c.json({ key }))
  app.route('/api', api(baton))

  const folder = packageFile('dist/dashboard')
  for (const name of fs.readdirSync(folder)) {
    const content = new Uint8Array(fs.readFileSync(path.join(folder, name)))
    const paths = name === 'index.html' ? ['/', '/runs/:id', '/tasks/:id'] : [`/${name}`]
    app.on('GET', paths, (c) => c.body(content, 200, { 'content-type': getMimeType(name) ?? 'text/plain' }))
  }
  return app
}

interface DashboardOptions {
  /** Where the key and the usual port are kept. */
  home: string
  port?: number
  newToken?: boolean
}

export async function serveDashboard(baton: Baton, { home, port, newToken }: DashboardOptions) {
  const server = createServer()
  await (port === undefined ? listenOnOwnPort(server, home) : listenOn(server, port))
  const close = async () => {
    server.close().closeAllConnections()
    await once(server, 'close')
  }
  try {
    const bound = server.address() as AddressInfo
    const host = `${bound.address}:${bound.port}`
    // Only now, so that a start that is refused does not replace the key.
    const access = accessFor(host, home, newToken)
    if (port === undefined) rememberPort(home, bound)
    server.on('request', getRequestListener(application(baton, access).fetch, { overrideGlobalObjects: false }))
    return { url: `http://${host}/?token=${access.token}`, close }
  } catch (error) {
    await close()
    throw error
  }
}
