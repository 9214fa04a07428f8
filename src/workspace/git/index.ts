// All that Baton does with git.
//
// A snapshot is a git tree that holds a folder's files byte for byte: those that are tracked, and those that nothing
// ignores, with submodules and nested repositories as ordinary folders. Baton runs git outside the sandbox on files that
// agents control, so whatever looks at files runs in a shadow repository of Baton's own (`shadow.ts`), which has no hook,
// filter or helper and reads no other config. It shares only the user's repository's objects.

import { oncePer } from '../../util/once.ts'
import type { Workspace } from '../types.ts'
import { removeFolder } from './checkout.ts'
import { ignoredIn, makeCopy } from './copy.ts'
import { Folder } from './folder.ts'
import { type Change, changesBetween, type DiffOptions, patchBetween, pin, treeAt, withoutRaw } from './history.ts'
import { type GitOptions, openShadow, type Shadow } from './shadow.ts'

export type { Change }

/** One run's git. `root` is a `Place`'s, by default the workspace. What git cannot do rejects as `unavailable`. */
export interface Git {
  /** A tree id, which is also a fingerprint: two are equal exactly when the files' names, modes and bytes are. */
  snapshot(root?: string): Promise<string>
  /** The snapshot for a commit of the user's, such as `HEAD~2` or `main`. A snapshot's own id gives itself. */
  treeAt(revision: string): Promise<string>
  changes(from: string, to: string): Promise<Change[]>
  /** A patch, with renames found. One that passes `maxBytes` is cut there, and its last line says so. */
  diff(from: string, to: string, options?: DiffOptions): Promise<string>
  /** Keeps a snapshot until the run has ended and `baton gc` is run, and gives its ref: `refs/baton/RUN/NAME`. */
  pin(name: string, snapshot: string): Promise<string>
  /** What snapshots leave out. A whole folder is one path, which ends in a slash. */
  ignored(root?: string): Promise<string[]>
  /** Puts a snapshot and the ignored files of `root` in the tree of this name, in place of whatever was there. */
  makeCopy(name: string, snapshot: string, root?: string): Promise<void>
  removeCopy(name: string): Promise<void>

  readonly shadow: Shadow
  folder(root?: string): Folder
}

const opened = new WeakMap<Workspace, Promise<Git>>()

/** Takes a run's services. It works outside a repository too, and only the first call costs anything. */
export function openGit(options: GitOptions): Promise<Git> {
  const { workspace } = options
  let git = opened.get(workspace)
  if (!git) {
    git = openShadow(options).then(gitOf)
    opened.set(workspace, git)
    git.catch(() => opened.delete(workspace))
  }
  return git
}

function gitOf(shadow: Shadow): Git {
  const { workspace, settings } = shadow
  const folderAt = oncePer((root: string) => new Folder(shadow, root))
  const folder = (root = workspace.root) => folderAt(root)
  return {
    shadow,
    folder,
    snapshot: (root) => folder(root).snapshot(),
    treeAt: (revision) => treeAt(shadow, revision),
    changes: async (from, to) => withoutRaw(await changesBetween(shadow, from, to)),
    async diff(from, to, options = {}) {
      const { maxBytes = settings.limits.diffBytes } = options
      const patch = await patchBetween(shadow, from, to, options)
      return patch.length > maxBytes ? `${patch.toString('utf8', 0, maxBytes)}\n[The diff is cut here.]\n` : `${patch}`
    },
    pin: (name, snapshot) => pin(shadow, name, snapshot),
    ignored: (root) => ignoredIn(shadow, folder(root)),
    makeCopy: (name, snapshot, root) => makeCopy(shadow, snapshot, folder(workspace.treePath(name)), folder(root)),
    removeCopy: (name) => removeFolder(folder(workspace.treePath(name))),
  }
}
