import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { onTestFinished } from 'vitest'
import { temporaryFolder } from '../../../test/world.ts'
import { LIMITS } from '../../kernel/limits.ts'
import { createWorkspace } from '../index.ts'
import { openGit } from './index.ts'

/** A folder with these files, committed unless `init` is false. `open` is what a new process of Baton's would get. */
export function project(files = {}, { init = ['init', '-qb', 'main'], commit = true } = {}) {
  const root = temporaryFolder()
  const repo = path.join(root, 'my répo')
  const env = { PATH: process.env.PATH, HOME: path.join(root, 'home') }
  const at = (name) => path.resolve(repo, name)
  const p = {
    ...{ root, repo, env, at },
    read: (name) => (fs.existsSync(at(name)) ? fs.readFileSync(at(name), 'utf8') : undefined),
    write(name, content) {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true })
      fs.writeFileSync(at(name), content)
    },
    sh: (command, cwd = repo) => execFileSync('sh', ['-ec', command], { cwd, env, encoding: 'utf8', stdio: 'pipe' }),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], {
        ...{ cwd: repo, env, encoding: 'utf8', stdio: 'pipe' },
      }),
    async open({ cwd = '.', run = 'r', home = path.join(env.HOME, 'baton'), limits, sandbox, env: more } = {}) {
      const settings = { cwd: at(cwd), sandbox: sandbox ?? 'workspace-write', limits: { ...LIMITS, ...limits } }
      const options = { settings, home, run, env: { ...env, ...more } }
      const workspace = createWorkspace(options)
      onTestFinished(() => workspace.close())
      const git = await openGit({ ...options, workspace })
      const list = (tree) => git.shadow.git.text(['ls-tree', '-r', '-z', '--name-only', tree])
      const names = async (folder) => (await list(await git.snapshot(folder))).split('\0').slice(0, -1)
      return { ...git, workspace, names }
    },
  }
  fs.mkdirSync(repo)
  for (const [name, content] of Object.entries(files)) p.write(name, content)
  if (init) p.git(...init)
  if (init && commit) for (const args of ['add -A', 'commit -q --allow-empty -m Start']) p.git(...args.split(' '))
  return p
}
