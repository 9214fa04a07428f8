// A run's files and processes.
//
// `permissions/` turns a task's scope into rules about paths. The file tools check them in `place.ts`, and `sandbox/`
// hands the same rules to the operating system for commands. `process/` starts programs and sees that they end.

import path from 'node:path'
import { BatonError } from '../kernel/errors.ts'
import { narrowest } from '../kernel/scope.ts'
import { once } from '../util/once.ts'
import { createPolicies } from './permissions/policy.ts'
import { createPlace } from './place.ts'
import { outputPath, preview, savedPath } from './preview.ts'
import { createSite, type WorkspaceOptions } from './site.ts'
import type { Place, Workspace } from './types.ts'

export { sandboxState } from './sandbox/state.ts'

export function createWorkspace(options: WorkspaceOptions): Workspace {
  const site = createSite(options)
  const { settings } = site
  const places = new Map<string, Place>()
  const policyAt = createPolicies(site)
  const runner = once(async () => (await import('./process/runner.ts')).createRunner(site))
  const treePath = (name: string) => path.join(site.trees, plainName(name))

  return {
    root: settings.cwd,
    treePath,
    outputPath: (name) => outputPath(site, plainName(name)),
    savedPath: (label) => savedPath(site, plainName(label)),
    privatePath(name) {
      site.makeScratch()
      return path.join(site.scratch, plainName(name))
    },
    preview: (text) => preview(site, text),
    close: () => site.watchdog.close(),

    at({ sandbox, tree, cwd = '.' }) {
      const mode = narrowest(settings.sandbox, sandbox)
      const key = `${mode}\0${tree}\0${cwd}`
      let place = places.get(key)
      if (!place) {
        const root = tree === undefined ? settings.cwd : treePath(tree)
        place = createPlace(site, policyAt({ root, cwd: path.resolve(root, cwd), mode }), runner)
        places.set(key, place)
      }
      return place
    },

    async warnings() {
      if (settings.sandbox === 'full-access') return []
      const sandbox = await site.sandbox.inBackground()
      if (sandbox.kind !== 'none') return []
      return [`Commands need approval, because there is no sandbox: ${sandbox.problem}. ${sandbox.remedy}`]
    },
  }
}

function plainName(name: string): string {
  if (/^\.{0,2}$|[/\0]/.test(name)) throw new BatonError('invalid', `${JSON.stringify(name)} is not a plain file name.`)
  return name
}
