import fs from 'node:fs'
import { BatonError } from '../../kernel/errors.ts'
import type { SandboxMode } from '../../kernel/scope.ts'
import { oncePer } from '../../util/once.ts'
import { entryAt, realPath } from '../paths.ts'
import type { Policy } from '../permissions/policy.ts'
import type { Rules } from '../permissions/rules.ts'
import { savedIn } from '../preview.ts'
import type { Launch } from '../process/start.ts'
import type { Site } from '../site.ts'
import { bubblewrapPrefix } from './bubblewrap.ts'
import { commandEnvironment, insideEnvironment } from './environment.ts'
import { homePath, makeHome } from './home.ts'
import { createLinkKeeper } from './links.ts'
import { privateNetwork } from './network.ts'
import { seatbeltProfile } from './seatbelt.ts'
import type { Bubblewrap, UsableSandbox } from './state.ts'

/** What either operating system's sandbox is asked to enforce. */
export interface Confinement {
  rules: Rules
  cwd: string
  temp: string
  network: boolean
  graceMs: number
}

export interface Confined extends Launch {
  /** Call it once the program is gone, or has failed to start. Gives the read-only links that had to be put back. */
  finish(): string[]
}

/** Turns a launch into the same launch inside the sandbox. */
export function createConfiner(site: Site) {
  // One home a mode, or a read-only task could leave settings there for a task that can write.
  const makeHomeOnce = oncePer((mode: SandboxMode) => makeHome(site, mode))
  const enterNetwork = oncePer((sandbox: Bubblewrap) => privateNetwork(sandbox, site.watchdog))
  const keepLinks = createLinkKeeper()

  function usableSandbox(): UsableSandbox {
    const sandbox = site.sandbox.now()
    if (sandbox.kind !== 'none') return sandbox
    throw new BatonError('denied', `This needs a sandbox, and there is none: ${sandbox.problem}. ${sandbox.remedy}`)
  }

  function confine(sandbox: UsableSandbox, launch: Launch, rules: Rules, network: boolean): Confined {
    const { cwd } = launch
    const confinement = { rules, cwd, temp: site.temp, network, graceMs: site.settings.limits.stopGraceMs }
    const contained = sandbox.kind === 'bubblewrap'
    const prefix = contained
      ? bubblewrapPrefix(sandbox, confinement)
      : [sandbox.program, '-p', seatbeltProfile(confinement)]
    const env = insideEnvironment(site, launch.env)
    // macOS protects the links themselves, so there only the user can have changed one.
    const finish = contained ? keepLinks(rules) : () => []
    return { argv: [...prefix, ...launch.argv], cwd, env, contained, finish }
  }

  return {
    async command(policy: Policy, launch: Launch, offline = false): Promise<Confined> {
      const sandbox = usableSandbox()
      const network = site.settings.network && !offline
      const home = homePath(site, policy.mode)
      const prepare = async () => {
        const rules = policy.forProcess({ writable: [home], readable: savedIn(site, launch.argv.join(' ')) })
        makeHomeOnce(policy.mode)
        return rules
      }
      // Another process makes the run's network while this one works out the rules.
      const entering = sandbox.kind === 'bubblewrap' && !network ? enterNetwork(sandbox) : []
      const [enter, rules] = await Promise.all([entering, prepare()])
      const confined = confine(sandbox, { ...launch, env: commandEnvironment(site, home, launch.env) }, rules, network)
      return { ...confined, argv: [...enter, ...confined.argv] }
    },

    /** For a vendor's program, which keeps the network, the user's home and its logins. */
    filesOnly(policy: Policy, launch: Launch, writable: string[]): Confined {
      const sandbox = usableSandbox()
      for (const folder of writable) if (!entryAt(folder)) fs.mkdirSync(folder, { recursive: true })
      const grants = { writable: writable.map((file) => realPath(file)), readable: [site.saved], logins: true }
      return confine(sandbox, launch, policy.forProcess(grants), true)
    },
  }
}
