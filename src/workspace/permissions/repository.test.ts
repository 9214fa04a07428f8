import fs from 'node:fs'
import { expect } from 'vitest'
import { sandboxTest, site } from '../../../test/workspace.ts'
import { until } from '../../../test/world.ts'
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
