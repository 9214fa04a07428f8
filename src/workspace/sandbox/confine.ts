import fs from 'node:fs'
import { BatonError } from '../../kernel/errors.ts'
import { oncePer } from '../once.ts'
import { entryAt, realPath } from '../paths.ts'
import { vendorLogins } from '../permissions/credentials.ts'
import type { Policy } from '../permissions/policy.ts'
import { type Access, type Rules, ruleFor } from '../permissions/rules.ts'
import type { Launch } from '../process/start.ts'
import type { Site } from '../site.ts'
import { bubblewrapPrefix } from './bubblewrap.ts'
import { insideEnvironment, makeHome } from './home.ts'
import { privateNetwork } from './network.ts'
import { seatbeltProfile } from './seatbelt.ts'
import type { Bubblewrap } from './state.ts'

/** What either operating system's sandbox is asked to enforce. */
export interface Confinement {
  rules: Rules
  cwd: string
  temp: string
  network: boolean
  graceMs: number
}

/** Turns a launch into the same launch inside the sandbox. */
export function createConfiner(site: Site) {
  // One home a mode, or a read-only task could leave settings there for a task that can write.
  const homeFor = oncePer((mode: string) => makeHome(site, `home-${mode}`))
  const enterNetwork = oncePer((sandbox: Bubblewrap) => privateNetwork(sandbox, site.watchdog))

  function usableSandbox() {
    const sandbox = site.sandbox()
    if (sandbox.kind !== 'none') return sandbox
    throw new BatonError('denied', `This needs a sandbox, and there is none: ${sandbox.problem}. ${sandbox.remedy}`)
  }

  async function confine(policy: Policy, launch: Launch, grants: Rules, network: boolean): Promise<Launch> {
    const sandbox = usableSandbox()
    const enter = sandbox.kind === 'bubblewrap' && !network ? await enterNetwork(sandbox) : []
    const graceMs = site.settings.limits.stopGraceMs
    const confinement = { rules: policy.forProcess(grants), cwd: launch.cwd, temp: site.temp, network, graceMs }
    const prefix =
      sandbox.kind === 'bubblewrap'
        ? [...enter, ...bubblewrapPrefix(sandbox, confinement)]
        : [sandbox.program, '-p', seatbeltProfile(confinement)]
    return {
      argv: [...prefix, ...launch.argv],
      cwd: launch.cwd,
      env: insideEnvironment(site, launch.env),
      contained: sandbox.kind === 'bubblewrap',
    }
  }

  return {
    command(policy: Policy, launch: Launch): Promise<Launch> {
      usableSandbox()
      const HOME = homeFor(policy.mode)
      const inHome = { ...launch, env: { ...launch.env, HOME } }
      return confine(policy, inHome, new Map([[HOME, 'write']]), site.settings.network)
    },

    filesOnly(policy: Policy, launch: Launch, writable: string[]): Promise<Launch> {
      usableSandbox()
      const grants = new Map<string, Access>()
      for (const file of writable) {
        if (!entryAt(file)) fs.mkdirSync(file, { recursive: true })
        grants.set(realPath(file), 'write')
      }
      for (const login of vendorLogins(site)) grants.set(login, ruleFor(grants, login).access)
      return confine(policy, launch, grants, true)
    },
  }
}
