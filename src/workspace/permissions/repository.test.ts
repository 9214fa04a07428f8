import fs from 'node:fs'
import { expect } from 'vitest'
import { sandboxTest, site } from '../../../test/workspace.ts'
import { range, until } from '../../../test/world.ts'
import { findOwnProgram } from '../paths.ts'

const COMMIT = 'echo x > new && git add new && git commit -qm Inside && git log -1 --format=%s'

/** Each gives a place, and the folder of its checkout. */
const LAYOUTS = {
  'a normal checkout': (s) => [s.place, s.root],
  'a subfolder of a repository': (s) => {
    s.write('packages/a/file')
    return [s.open({ cwd: `${s.root}/packages/a` }).at({}), s.root]
  },
  'a workspace that is a linked worktree': (s) => {
    s.git('worktree', 'add', '-q', s.at('linked'))
    return [s.open({ cwd: s.at('linked') }).at({}), s.at('linked')]
  },
  'a tree that is a linked worktree': (s) => {
    s.git('worktree', 'add', '-q', s.workspace.treePath('t'))
    return [s.workspace.at({ tree: 't' }), s.workspace.treePath('t')]
  },
  'a checkout with a separate git folder': async (s) => {
    s.git('init', '-q', '--separate-git-dir', s.at('apart.git'))
    await until(() => Date.now() > fs.statSync(`${s.root}/.git`).ctimeMs)
    return [s.open().at({}), s.root]
  },
  'a submodule': (s) => {
    s.git('clone', '-q', '.', s.at('library'))
    s.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', s.at('library'), 'library')
    return [s.open({ cwd: `${s.root}/library` }).at({}), `${s.root}/library`]
  },
}

for (const [name, arrange] of Object.entries(LAYOUTS)) {
  sandboxTest(`in ${name} git commit works, and hooks and config stay as they were`, async () => {
    const s = site()
    s.git('config', 'extensions.worktreeConfig', 'true')
    const [place, checkout] = await arrange(s)
    const git = (...args) => s.git('-C', checkout, ...args)
    const hooks = () => git('rev-parse', '--path-format=absolute', '--git-path', 'hooks').trim()
    const state = () => [git('config', '--list'), hooks(), fs.readdirSync(hooks())]
    const before = state()

    expect((await place.exec(COMMIT)).output).toBe('Inside\n')
    await place.exec(`own=$(git rev-parse --absolute-git-dir) common=$(git rev-parse --git-common-dir)
      git init -q other; git config a.b c; git config --worktree a.b c
      echo x > "$common/hooks/pre-commit"; mv "$common/hooks" "$common/old"
      echo "$PWD/other/.git" > "$own/commondir"; rm "$own/commondir"
      mv '${checkout}/.git' '${checkout}/old' || echo "gitdir: $PWD/other/.git" > '${checkout}/.git'`)
    expect(state()).toEqual(before)
    expect(git('log', '-1', '--format=%s')).toBe('Inside\n')
  })
}

sandboxTest('whatever the config points to is read-only too', async () => {
  const s = site({ files: { 'scripts/check': 'kept', 'tools/hooks/pre-push': 'kept' } })
  fs.symlinkSync('../../scripts/check', `${s.root}/tools/hooks/pre-commit`)
  s.write('included.config', '')
  s.git('config', 'core.hooksPath', 'tools/hooks')
  s.git('config', 'include.path', '../included.config')
  const files = ['scripts/check', 'tools/hooks/pre-push', 'tools/hooks/post-commit', 'included.config']
  await s.sh(`for f in ${files.join(' ')} tools/other; do echo x > $f; done; mv tools moved`)
  expect([...files, 'tools/other'].map((file) => s.read(file))).toEqual(['kept', 'kept', undefined, '', 'x\n'])
  for (const file of files) expect(() => s.place.resolve(file, 'write'), file).toThrow('read-only')
})

sandboxTest('a change that the user makes to the config during a run counts from the next command', async () => {
  const s = site({ files: { '.husky/_/pre-commit': 'kept', '.husky/pre-commit': 'kept' } })
  await s.sh('true')
  s.git('config', 'core.hooksPath', '.husky/_')
  await s.sh('echo x > .husky/_/pre-commit; echo x > .husky/pre-commit')
  expect([s.read('.husky/_/pre-commit'), s.read('.husky/pre-commit')]).toEqual(['kept', 'kept'])
})

sandboxTest('the hooks stay read-only after a command has made the repository unreadable to git', async () => {
  const s = site({ files: { 'hooks/pre-commit': 'kept', 'src/a': '' } })
  s.git('config', 'core.hooksPath', 'hooks')
  await s.sh('echo damaged > .git/HEAD')
  fs.appendFileSync(s.at('user/.gitconfig'), '\n')
  await s.sh('echo x > ../hooks/pre-commit', { cwd: 'src' })
  expect(s.read('hooks/pre-commit')).toBe('kept')
})

sandboxTest("a missing included config, or a missing submodule's records, cannot be supplied", async () => {
  const s = site({ files: { '.gitmodules': '' } })
  s.git('config', 'include.path', '../local/git.config')
  await s.sh('mkdir -p local .git/modules/library; printf "[a]\\nb = c" > local/git.config')
  expect(s.git('config', '--list')).not.toContain('a.b=c')
  expect(fs.existsSync(`${s.root}/.git/modules/library`)).toBe(false)
})

sandboxTest('a hooks folder that is a link still leads to the same hooks after a command', async () => {
  const s = site({ files: { 'real/hooks/pre-push': 'kept' } })
  fs.rmSync(`${s.root}/.git/hooks`, { recursive: true })
  fs.symlinkSync('../tools/hooks', `${s.root}/.git/hooks`)
  fs.symlinkSync('real', `${s.root}/tools`)
  const replace = 'rm .git/hooks tools; mkdir -p .git/hooks tools/hooks; echo x | tee {.git,tools}/hooks/pre-push'
  expect(await s.sh(replace)).toContain('--sandbox full-access')
  expect([s.read('.git/hooks/pre-push'), fs.readlinkSync(`${s.root}/tools`)]).toEqual(['kept', 'real'])
  expect(await s.sh(COMMIT)).toBe('Inside\n')

  fs.rmSync(`${s.root}/.git/hooks`)
  fs.symlinkSync('../real/hooks', `${s.root}/.git/hooks`)
  await s.sh('true')
  expect(fs.readlinkSync(`${s.root}/.git/hooks`), "the user's own change").toBe('../real/hooks')
})

sandboxTest("another worktree's records cannot be changed", async () => {
  const s = site()
  s.git('worktree', 'add', '-q', s.at('linked'))
  await s.sh('echo elsewhere > .git/worktrees/linked/commondir')
  expect(s.read('.git/worktrees/linked/commondir')).toBe('../..\n')
})

sandboxTest('a missing hooks folder cannot be filled', async () => {
  const s = site()
  fs.rmSync(`${s.root}/.git/hooks`, { recursive: true })
  await s.sh('mkdir -p .git/hooks; echo x > .git/hooks/pre-commit')
  expect(s.read('.git/hooks/pre-commit')).toBeUndefined()
})

sandboxTest('in a tree, what deletes a ref works without complaint', async () => {
  const s = site()
  s.git('worktree', 'add', '-q', '--detach', s.workspace.treePath('t'))
  const pick = 'git tag old && git checkout -q HEAD~ && git cherry-pick old && git tag -d old'
  expect(await s.sh(`${COMMIT} && ${pick} && git status`, { tree: 't' })).not.toMatch(/error|cherry|sandbox/)
})

sandboxTest('a commit goes unsigned, since the keys are hidden', async () => {
  const s = site()
  s.git('config', 'commit.gpgSign', 'true')
  expect(await s.sh(COMMIT)).toBe('Inside\n')
})

sandboxTest("a tree's command leaves the live checkout's files, index and HEAD alone", async () => {
  const s = site({ home: 'my répo/state', files: { live: 'kept' } })
  s.git('worktree', 'add', '-q', s.workspace.treePath('linked'))
  s.write(`${s.workspace.treePath('copy')}/file`)
  for (const tree of ['linked', 'copy']) {
    const command = `echo x > own; cd '${s.root}'; cat live; echo x > live; git add live; git checkout -qb moved-${tree}`
    expect(await s.sh(command, { tree })).toMatch(/^kept/)
    expect(s.read(`${s.workspace.treePath(tree)}/own`)).toBe('x\n')
  }
  expect([s.read('live'), s.git('ls-files'), s.git('branch', '--show-current')]).toEqual(['kept', '', 'main\n'])
})

for (const folder of ['other/.git', 'apart.git']) {
  sandboxTest(`a .git file that a command wrote does not open ${folder}`, async () => {
    const s = site({ git: false })
    s.git('init', '-q', ...(folder === 'apart.git' ? ['--separate-git-dir', s.at(folder)] : []), s.at('other'))
    await s.sh(`echo "gitdir: ../${folder}" > .git`)
    await s.sh(`echo x > ../${folder}/planted`)
    expect(s.read(`../${folder}/planted`)).toBeUndefined()
  })
}

sandboxTest(
  "one run's end lifts no protection from another's command, and the last leaves no file behind",
  async () => {
    const s = site()
    const other = s.open({ run: 'other' })
    await other.at({}).exec('true')
    const late = s.sh('touch ready; until [ -e go ]; do sleep 0.02; done; echo elsewhere > .git/commondir')
    await until(() => s.read('ready') === '')
    await other.close()
    s.write('go')
    expect(await late).toContain('--sandbox full-access')
    await s.workspace.close()
    expect(s.read('.git/commondir')).toBeUndefined()
  },
)

sandboxTest("one run's end lifts no protection from a vendor that was given another run's lists", async () => {
  const s = site()
  await s.sh('true')
  const other = s.open({ run: 'other' })
  expect(other.at({}).paths().readOnly).toContain(`${s.root}/.git/commondir`)
  const { ino } = fs.statSync(`${s.root}/.git/commondir`)
  await s.workspace.close()
  expect(fs.statSync(`${s.root}/.git/commondir`).ino).toBe(ino)
  await other.close()
  expect(s.read('.git/commondir')).toBeUndefined()
})

sandboxTest('runs that end as others start never leave a command unprotected', async () => {
  const s = site()
  const outcomes = await Promise.all(
    range(3, async (lane) => {
      const codes = []
      for (const round of range(4, (index) => index)) {
        const workspace = s.open({ run: `run-${lane}-${round}` })
        codes.push((await workspace.at({}).exec('echo ./ > .git/commondir')).exitCode)
        await workspace.close()
      }
      return codes
    }),
  )
  expect([new Set(outcomes.flat()), s.read('.git/commondir')]).toEqual([new Set([1]), undefined])
})

sandboxTest('core.worktree keeps its meaning during a run, and commondir still cannot be created', async () => {
  const s = site({ files: { 'files/a': '' } })
  s.git('config', 'core.worktree', '../files')
  await s.sh('echo elsewhere > .git/commondir')
  expect([s.read('.git/commondir'), s.git('rev-parse', '--show-toplevel')]).toEqual([undefined, `${s.root}/files\n`])
})

sandboxTest('a bare repository stays bare during a run, and its worktrees can commit', async () => {
  const s = site()
  s.git('clone', '-q', '--bare', '.', s.at('project/.bare'))
  s.write(s.at('project/.git'), 'gitdir: ./.bare\n')
  s.git('-C', s.at('project'), 'worktree', 'add', '-q', 'main')
  const place = s.open({ cwd: s.at('project/main') }).at({})
  expect((await place.exec(COMMIT)).output).toMatch(/^Inside$/m)
  await place.exec('echo elsewhere > ../.bare/commondir')
  expect(s.read(s.at('project/.bare/commondir'))).toBeUndefined()
  expect(s.git('-C', s.at('project'), 'rev-parse', '--is-bare-repository')).toBe('true\n')
})

sandboxTest("a commondir that is not Baton's stays", async () => {
  const s = site()
  s.write('.git/commondir', '../.git\n')
  await s.sh('echo elsewhere > .git/commondir')
  await s.workspace.close()
  expect(s.read('.git/commondir')).toBe('../.git\n')
})

sandboxTest('a command starts, once, although git replaces a file that is being mounted', async ({ skip }) => {
  const s = site()
  const [real, standIn] = [findOwnProgram('bwrap', s.env), s.at('bin/bwrap')]
  skip(!real, 'Only bubblewrap mounts')
  const complaint = "bwrap: Can't bind mount /a/.git/index on /a/.git/index: No such file or directory"
  const failOnce = `case "$*" in *--chdir*) /bin/mkdir '${s.at('failed')}' 2>&- && echo "${complaint}" >&2 && exit 1; esac`
  s.write(standIn, `#!/bin/sh\n${failOnce}\nexec ${real} "$@"`)
  fs.chmodSync(standIn, 0o755)
  s.env.PATH = `${s.at('bin')}:${s.env.PATH}`
  const { output } = await s.open().at({}).exec('echo ran >> count; cat count')
  expect([output, fs.existsSync(s.at('failed'))]).toEqual(['ran\n', true])
})

sandboxTest('the placeholder that a power loss left is harmless to git, and goes with the next run', async () => {
  const s = site()
  s.write('.git/commondir', './\n')
  s.git('commit', '-qm', 'Outside', '--allow-empty')
  expect(await s.sh('git log -1 --format=%s')).toBe('Outside\n')
  await s.workspace.close()
  expect(s.read('.git/commondir')).toBeUndefined()
})
