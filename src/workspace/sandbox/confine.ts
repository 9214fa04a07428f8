import fs from 'node:fs'
import { BatonError } from '../../kernel/errors.ts'
import type { SandboxMode } from '../../kernel/scope.ts'
import { oncePer } from '../once.ts'
import { entryAt, realPath } from '../paths.ts'
import type { Grants, Policy } from '../permissions/policy.ts'
import type { Rules } from '../permissions/rules.ts'
import { savedIn } from '../preview.ts'
import type { Launch } from '../process/start.ts'
import type { Site } from '../site.ts'
import { bubblewrapPrefix } from './bubblewrap.ts'
import { insideEnvironment, makeHome, movedTo } from './home.ts'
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
  const homeFor = oncePer((mode: SandboxMode) => makeHome(site, mode))
  const enterNetwork = oncePer((sandbox: Bubblewrap) => privateNetwork(sandbox, site.watchdog))

  function usableSandbox() {
    const sandbox = site.sandbox()
    if (sandbox.kind !== 'none') return sandbox
    throw new BatonError('denied', `This needs a sandbox, and there is none: ${sandbox.problem}. ${sandbox.remedy}`)
  }

  async function confine(policy: Policy, launch: Launch, grants: Grants, network: boolean): Promise<Launch> {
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
      const home = homeFor(policy.mode)
      const grants = { writable: [home], readable: savedIn(site, launch.argv.join(' ')) }
      return confine(policy, { ...launch, env: movedTo(site, home, launch.env) }, grants, site.settings.network)
    },

    filesOnly(policy: Policy, launch: Launch, writable: string[]): Promise<Launch> {
      usableSandbox()
      for (const folder of writable) if (!entryAt(folder)) fs.mkdirSync(folder, { recursive: true })
      const grants = { writable: writable.map((file) => realPath(file)), readable: [site.saved], logins: true }
      return confine(policy, launch, grants, true)
    },
  }
}
