// How a run's files travel.
//
// All that matters on a run's disk is on its git refs: the workspace, each worktree, and what goals pin. The refs leave
// with the run as one pack. From then on each change to a ref adds a layer: one more pack, and an event in the root's log
// that names it. Only the packs that the log names count. So a replaced worker, which cannot write the log, cannot change
// the files either, and the files are never older than the log.
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Draft } from '../kernel/events.ts'
import type { Run } from '../kernel/run.ts'
import type { Departure, Settings } from '../kernel/settings.ts'
import type { PostgresStore } from '../store/postgres.ts'
import { getPack, isHeld, putPack, releasePacks } from '../store/postgres-packs.ts'
import { queue } from '../util/queue.ts'
import { type Git, openGit } from '../workspace/git/index.ts'
import { commitWorkspace, missing, pack, type Refs, survey, unpack, writeRefs } from '../workspace/git/packs.ts'

/** A pack, and the refs that it moves. Its objects are stored as differences from the layers below. */
interface Layer {
  pack: string
  refs: Refs
  /** The layer stands for `MERGED ** level` changes. The departure's is -1, and so is never merged. */
  level: number
}

declare module '../kernel/events.ts' {
  interface EventTypes {
    /** The new layer lies on the first `over` layers, and replaces any above those. */
    'cluster.layer': Layer & { over: number }
  }
}

/** The ref of the workspace's last checkpoint. Its parent is the commit that was checked out. */
export const WORKSPACE = 'workspace'

/** This many layers of one level are merged into one of the next, so a takeover unpacks dozens however long the run was. */
const MERGED = 16

const refsOf = (layers: Layer[]): Refs => Object.assign({}, ...layers.map(({ refs }) => refs))

/** The commit of the workspace's last checkpoint. */
export const checkpointIn = (layers: Layer[], { refs }: Departure): string => refsOf(layers)[WORKSPACE] ?? refs.base

/** Sends the workspace as it stands, and the given refs, to the database. */
export async function depart({ db }: PostgresStore, services: Services, holder: string, pinned: Refs) {
  const git = await openGit(services)
  const most = services.settings.limits.queuedWorkspaceBytes
  const { bytes, ignores } = await survey(git.shadow)
  if (bytes > most) throw tooLarge(`The workspace ${services.workspace.root}`, most)
  const base = await commitWorkspace(git)
  const refs = { ...pinned, base, [WORKSPACE]: base }
  const packed = await pack(git.shadow, Object.values(refs), [], most)
  if (packed.length > most) throw tooLarge('The workspace, with the commits that the run needs,', most)
  return { pack: await putPack(db, holder, packed), refs, ignores }
}

const tooLarge = (what: string, most: number) =>
  new BatonError(
    'limit',
    `${what} is larger than the ${+(most / 2 ** 20).toPrecision(3)} MiB that may go through the database. ` +
      'Have git ignore what is built or downloaded, or raise limits.queuedWorkspaceBytes in config.json.',
  )

/** Nothing unless the run's files are in the database. `baton gc` removes them once they have been applied. */
export async function departureOf(
  { db }: PostgresStore,
  run: string,
  { cluster }: Settings,
): Promise<Departure | undefined> {
  return cluster && (await isHeld(db, run, cluster.pack)) ? cluster : undefined
}

export async function layersOf(store: PostgresStore, run: string, { pack, refs, after }: Departure): Promise<Layer[]> {
  const layers: Layer[] = [{ pack, refs, level: -1 }]
  for (const event of await store.events(run, { task: run, after }))
    if (event.type === 'cluster.layer') layers.splice(event.over, layers.length, event)
  return layers
}

/** Brings the run's refs, as its log has them, into a repository. */
export async function fetchLayers(store: PostgresStore, git: Git, departure: Departure): Promise<Layer[]> {
  const { run } = git.shadow
  for (let lost: string | undefined; ; ) {
    const layers = await layersOf(store, run, departure)
    // A pack may be missing because the live run has just merged its layer. If the log still names it, it is truly lost.
    if (layers.some(({ pack }) => pack === lost))
      throw new BatonError(
        'damaged',
        `The database has lost files of ${run}. Restore it from a backup, or start a new run.`,
      )
    lost = await unpackAll(store, git, layers)
    if (lost) continue
    await writeRefs(git.shadow, refsOf(layers))
    return layers
  }
}

/** Unpacks the layers that the repository lacks. If the database no longer has one, it stops and gives that pack's id. */
async function unpackAll({ db }: PostgresStore, git: Git, layers: Layer[]): Promise<string | undefined> {
  const commitsOf = ({ refs }: Layer) => Object.values(refs)
  const lacking = await missing(git.shadow, layers.flatMap(commitsOf))
  for (const layer of layers) {
    if (!commitsOf(layer).some((commit) => lacking.has(commit))) continue
    const bytes = await getPack(db, layer.pack)
    if (!bytes) return layer.pack
    await unpack(git.shadow, bytes)
  }
  return undefined
}

/** Writes to the log of the root, which is in memory whenever a task under it works. */
export async function writeToRoot({ tree, id }: Run, draft: Draft): Promise<void> {
  await tree.use(id, (root) => tree.write(root, draft))
}

/** Like carrying a digit: a layer that would be the `MERGED`th of its level takes in the others, and goes up a level. */
function placeForNext(layers: Layer[]): { over: number; level: number } {
  let [over, level] = [layers.length, 0]
  // Levels only fall towards the top, so if the first and the last of a stretch are alike, all of it is.
  while (layers[over - (MERGED - 1)]?.level === level && layers[over - 1]?.level === level) {
    over -= MERGED - 1
    level++
  }
  return { over, level }
}

/**
 * From now on, each change to one of the run's refs is in the database and the log before its maker goes on. Gives a
 * function that waits for the changes under way.
 */
export function mirrorRefs({ db }: PostgresStore, git: Git, run: Run, layers: Layer[]): () => Promise<void> {
  const most = git.shadow.settings.limits.queuedWorkspaceBytes
  const inTurn = queue()

  async function add(moved: Refs): Promise<void> {
    const { over, level } = placeForNext(layers)
    const refs = { ...refsOf(layers.slice(over)), ...moved }
    const below = refsOf(layers.slice(0, over))
    const known = ['base', WORKSPACE, ...Object.keys(refs)].flatMap((name) => below[name] ?? [])
    const packed = await pack(git.shadow, Object.values(refs), known, most)
    if (packed.length > most) throw tooLarge('What the run has written', most)
    const layer = { pack: await putPack(db, run.id, packed), refs, level }
    await writeToRoot(run, { type: 'cluster.layer', ...layer, over })
    const replaced = layers.splice(over, layers.length, layer)
    // A replaced pack that cannot be released costs only space, until `baton gc`.
    if (replaced.length) inTurn(() => release(replaced)).catch(() => {})
  }

  async function release(replaced: Layer[]): Promise<void> {
    await run.commit()
    const unused = replaced.map(({ pack }) => pack).filter((id) => !layers.some(({ pack }) => pack === id))
    await releasePacks(db, run.id, unused)
  }

  git.shadow.onRef = (name, commit) =>
    inTurn(async () => (refsOf(layers)[name] === commit ? undefined : add({ [name]: commit })))
  return () => inTurn(async () => {})
}
