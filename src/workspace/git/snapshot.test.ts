import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { range } from '../../../test/world.ts'
import { project } from './folder.cases.ts'
import { addWorktree, startingPoint } from './worktree.ts'

describe('a snapshot', () => {
  test('holds uncommitted and untracked files, not ignored ones, and leaves the index, branch and stash alone', async () => {
    const p = project({ a: '1', gone: '1', '.gitignore': '*.log\n' })
    p.write('a', 'stashed')
    p.git('stash', '-q')
    p.sh('echo staged > a; git add a; echo working > a; rm gone; echo x > new; echo x > out.log')
    const state = () => [fs.readFileSync(p.at('.git/index'), 'hex'), p.git('for-each-ref'), p.git('stash', 'list')]
    const before = state()
    const git = await p.open()
    expect(await git.names()).toEqual(['.gitignore', 'a', 'new'])
    expect(p.git('show', `${await git.snapshot()}:a`)).toBe('working\n')
    expect(state()).toEqual(before)
  })

  test.each([
    ['few', 0],
    ['many', 1200],
  ])('is equal exactly when the content is, among %s files', async (_, count) => {
    const filler = Object.fromEntries(range(count, (n) => [`filler/${`${n}`.padEnd(240, 'x')}`, '']))
    const p = project({ a: 'one', 'd/b': 'two', ...filler })
    const git = await p.open()
    const first = await git.snapshot()
    expect(first).toBe(p.git('rev-parse', 'HEAD^{tree}').trim())
    for (const [change, undo] of [
      ['printf eno > a', 'printf one > a'],
      ['chmod +x a', 'chmod -x a'],
      ['mv a c', 'mv c a'],
      ['mv a ../a; mkdir a; touch a/b', 'rm -r a; mv ../a a'],
      ['mv d ../d; ln -s ../d d', 'rm d; mv ../d d'],
      ['mv a ../a; mkfifo a', 'rm a; mv ../a a'],
    ]) {
      p.sh(change)
      expect(await git.snapshot(), change).not.toBe(first)
      p.sh(undo)
      expect(await git.snapshot(), undo).toBe(first)
    }
    p.sh('touch a; mkdir empty')
    p.git('commit', '-q', '--allow-empty', '-m', 'Nothing')
    expect([await git.snapshot(), await (await p.open()).snapshot()]).toEqual([first, first])
  })

  test('sees a change that index flags, attributes, a new ignore rule or a restored time would hide', async () => {
    const p = project({ a: 'old\n', b: 'old\n', c: 'old\n', d: 'old\n' })
    p.sh('touch -t 202001010000 d')
    const git = await p.open()
    const before = await git.snapshot()
    p.sh('git update-index --assume-unchanged a; git update-index --skip-worktree b; echo c > .gitignore')
    p.sh('echo "* -diff" > .gitattributes; for f in a b c d; do echo new > $f; done; touch -t 202001010000 d')
    const patch = await git.diff(before, await git.snapshot())
    expect(patch.match(/^\+new$/gm)).toHaveLength(4)
  })

  test('follows ignore rules as they change, and keeps ignored files that are tracked', async () => {
    const p = project({ '.gitignore': '*.gen\n' })
    p.sh('touch kept.gen other.gen later; git add -f kept.gen')
    const git = await p.open()
    expect(await git.names()).toEqual(['.gitignore', 'kept.gen', 'later'])
    p.sh('echo later >> .git/info/exclude; rm kept.gen')
    expect(await git.names()).toEqual(['.gitignore'])
    p.sh('touch kept.gen')
    expect(await git.names()).toEqual(['.gitignore', 'kept.gen'])
    p.sh('git rm -q --cached kept.gen; git add -f other.gen')
    expect(await git.names()).toEqual(['.gitignore', 'other.gen'])
    p.sh('mkdir -p ~/.config/git; echo "*.swp" > ~/.config/git/ignore; touch x.swp')
    expect(await git.names()).toEqual(['.gitignore', 'other.gen'])
  })

  test('holds the files of submodules and nested repositories, with or without a commit', async () => {
    const p = project({ '.gitignore': '*.a\n' })
    const library = project({ 'lib.c': '', 'built.a': '' })
    p.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', library.repo, 'sub')
    p.sh('git init -q new; touch new/x; git init -q new/deeper; touch new/deeper/y; git init -q empty')
    const git = await p.open()
    expect(await git.names()).toEqual([
      '.gitignore',
      '.gitmodules',
      'new/deeper/y',
      'new/x',
      'sub/built.a',
      'sub/lib.c',
    ])
    const before = await git.snapshot()
    p.write('sub/lib.c', 'changed')
    expect(await git.changes(before, await (await p.open()).snapshot())).toEqual([
      { path: 'sub/lib.c', status: 'modified' },
    ])
  })

  test('keeps bytes as they are under autocrlf and filters, and runs nothing that config names', async () => {
    const p = project({ '.gitattributes': '* text=auto filter=x diff=x\n', a: '1\n' })
    const plant = (folder) => {
      const program = `touch "${p.root}/ran"; cat`
      for (const key of ['filter.x.clean', 'filter.x.smudge', 'core.fsmonitor', 'diff.external', 'diff.x.textconv'])
        p.git('-C', folder, 'config', key, program)
      p.git('-C', folder, 'config', 'hook.x.command', program)
      p.git('-C', folder, 'config', 'hook.x.event', 'reference-transaction')
      for (const hook of ['post-index-change', 'reference-transaction', 'post-checkout'])
        fs.writeFileSync(p.at(`${folder}/.git/hooks/${hook}`), `#!/bin/sh\n${program}\n`, { mode: 0o755 })
    }
    p.sh('git config core.autocrlf true; git init -q in; cp .gitattributes a in; git -C in add .')
    p.git('-C', 'in', 'commit', '-qm', 'In')
    p.git('add', 'in')
    for (const folder of ['.', 'in']) plant(folder)
    const git = await p.open()
    const before = await git.snapshot()
    p.sh("printf '1\\r\\n' | tee a > in/a")
    const after = await git.snapshot()
    expect(await git.diff(before, after)).toContain('+1\r\n')
    await git.pin('x', after)
    await git.makeCopy('copy', after)
    expect(p.read(path.join(git.workspace.treePath('copy'), 'in/a'))).toBe('1\r\n')
    expect(p.read('../ran')).toBeUndefined()
  })

  test('takes any file name, and links as links', async () => {
    const names = ['-rf', ':(glob)*', 'line\nbreak', 'ünï "q".txt', 'git~1']
    const p = project()
    const git = await p.open()
    const before = await git.snapshot()
    for (const name of names) p.write(name, name)
    p.sh(`ln -s /etc/hostname link; ${process.platform === 'linux' ? 'touch "$(printf "\\377")"' : ''}`)
    const after = await git.snapshot()
    expect((await git.changes(before, after)).map((change) => change.path)).toEqual(expect.arrayContaining(names))
    expect(p.git('show', `${after}:link`)).toBe('/etc/hostname')
    expect((await git.diff(before, after, { paths: [':(glob)*'] })).match(/^diff/gm)).toHaveLength(1)
  })

  test('leaves out a sandbox’s placeholders, a half-written draft, and a home inside the workspace', async () => {
    const p = project({ a: '' })
    p.sh('mkdir .claude; touch .bashrc .claude/agents .gitkeep .baton-x.tmp; chmod 444 .bashrc .claude/agents')
    expect(await (await p.open({ home: p.at('my [home]') })).names()).toEqual(['.gitkeep', 'a'])
  })

  test('survives git gc when pinned, and is taken again when not', async () => {
    const p = project()
    const git = await p.open()
    p.write('a', 'pinned')
    const ref = await git.pin('start', await git.snapshot())
    p.write('a', 'loose')
    await git.snapshot()
    p.git('gc', '-q', '--prune=now')
    expect([ref, p.git('show', `${ref}:a`)]).toEqual(['refs/baton/r/start', 'pinned'])
    expect(p.git('show', `${await git.snapshot()}:a`)).toBe('loose')
  })

  test.each([
    ['is pinned', async (git) => git.pin('x', await git.snapshot())],
    ['starts a worktree', startingPoint],
  ])('has its new objects flushed to disk when it %s', async (_, keep) => {
    const p = project({ 'd/a': 'old', same: 'same' })
    const git = await p.open()
    await git.snapshot()
    const flushed = []
    const { open } = fs.promises
    const spy = vi.spyOn(fs.promises, 'open').mockImplementation(async (file) => {
      const id = `${file}`.split('/').slice(-2).join('')
      return Object.assign(await open(file), { sync: async () => flushed.push(id) })
    })
    onTestFinished(() => spy.mockRestore())
    const idsIn = (kept, ...files) => files.map((file) => p.git('rev-parse', `${kept}:${file}`).trim()).sort()

    p.write('d/a', 'new')
    await git.snapshot()
    const first = await keep(git)
    expect(flushed.splice(0).sort()).toEqual(idsIn(first, '', 'd', 'd/a'))
    // Git takes the snapshot with which the next would be compared.
    p.sh('git update-ref -d refs/baton/r/x; git prune')
    p.write('d/a', 'newer')
    const second = await keep(git)
    expect(flushed).toEqual(expect.arrayContaining(idsIn(second, '', 'd', 'd/a')))
  })

  test('is not misled by the variables of a git hook that started Baton', async () => {
    const [p, other] = [project({ a: '' }), project({ b: '' })]
    const git = await p.open({ env: { GIT_DIR: other.at('.git'), GIT_INDEX_FILE: other.at('.git/index') } })
    await git.pin('x', await git.snapshot())
    expect([p.git('ls-tree', '--name-only', 'refs/baton/r/x'), other.git('status', '-s')]).toEqual(['a\n', ''])
  })

  test('is refused, with the remedy, if a file cannot be read', async () => {
    const p = project()
    p.sh('echo x > locked; chmod 0 locked')
    if (process.getuid() === 0) {
      // Root reads any file, unless it gives up the right to.
      const git = p.sh('command -v git').trim()
      p.write('../bin/git', `#!/bin/sh\nexec setpriv --bounding-set=-dac_override,-dac_read_search ${git} "$@"\n`)
      p.sh('chmod +x ../bin/git')
      p.env.PATH = `${p.root}/bin:${p.env.PATH}`
    }
    await expect((await p.open()).snapshot()).rejects.toThrow(/add it to .gitignore.*locked/)
  })

  test('of a shallow clone gives a worktree and a copy that history', async () => {
    const p = project({ a: '' })
    p.git('commit', '-q', '--allow-empty', '-m', 'Second')
    p.git('clone', '-q', '--depth=1', `file://${p.repo}`, '../shallow')
    p.write('../shallow/b', '')
    const git = await p.open({ cwd: '../shallow' })
    await addWorktree(git, 'wt-a', await startingPoint(git))
    await git.makeCopy('copy', await git.snapshot())
    for (const name of ['wt-a', 'copy'])
      expect(p.sh('git log --format=%s', git.workspace.treePath(name))).toBe('Uncommitted changes\nSecond\n')
  })

  test('can be taken by two processes at once', async () => {
    const p = project({ a: '' })
    const all = await Promise.all(range(4, () => p.open()))
    p.write('b', '')
    expect(await Promise.all(all.map((git) => git.names()))).toEqual(range(4, () => ['a', 'b']))
  })

  test('is of the files as they were when it was captured, whatever is written before its id is known', async () => {
    const p = project({ a: 'first' })
    const git = await p.open()
    for (const text of ['unknown index', 'known index']) {
      p.write('a', text)
      const { snapshot } = await git.folder().capture()
      p.write('a', 'later')
      expect(p.git('show', `${await snapshot}:a`)).toBe(text)
    }
  })

  test('fails, and does not read the files again, if git fails after they were captured', async () => {
    const p = project({ a: 'first' })
    const real = p.sh('command -v git').trim()
    const failOnce = `case "$*" in *write-tree) rm '${p.root}/fail' 2>/dev/null && exit 1; esac`
    p.write('../bin/git', `#!/bin/sh\n${failOnce}\nexec ${real} "$@"\n`)
    p.sh('chmod +x ../bin/git')
    const git = await p.open({ env: { PATH: `${p.root}/bin:${p.env.PATH}` } })
    await git.snapshot()
    p.sh('touch b ../fail')
    await expect((await git.folder().capture()).snapshot).rejects.toMatchObject({ code: 'unavailable' })
    expect(await git.names()).toEqual(['a', 'b'])
  })

  test('has a diff that is cut at a limit', async () => {
    const p = project()
    const git = await p.open()
    p.write('big', 'line\n'.repeat(100_000))
    const patch = await git.diff(await git.treeAt('HEAD'), await git.snapshot(), { maxBytes: 500 })
    expect(patch).toMatch(/^diff[\s\S]{496}\n\[The diff is cut here.]\n$/)
    await expect(git.treeAt('--all')).rejects.toMatchObject({ code: 'not-found' })
  })
})

describe('the workspace may be', () => {
  test('a subfolder, under the ignore rules of the folders above it', async () => {
    const rules = '\ufeff*.log\r\n/top\r\napps/*/dist/\r\n**/web/tmp\r\napps/**/*.map\r\n!/apps/web/keep.log\r\n'
    const p = project({ '.gitignore': rules, 'apps/.gitignore': '/web/local\n', 'apps/web/a': '', other: '' })
    p.sh(
      'cd apps/web; mkdir dist src; touch x.log keep.log top dist/x tmp local src/x.map src/dist f.log; git add -f f.log',
    )
    const git = await p.open({ cwd: 'apps/web' })
    const expected = p.sh('git ls-files -co --exclude-standard | sort', p.at('apps/web')).trim().split('\n')
    expect(await git.names()).toEqual(expected)
    expect(expected).toEqual(['a', 'f.log', 'keep.log', 'src/dist', 'top'])
    expect(await git.treeAt('main')).toBe(p.git('rev-parse', 'HEAD:apps/web').trim())
  })

  test('a linked worktree', async () => {
    const p = project({ a: '' })
    p.git('worktree', 'add', '-q', '../linked')
    p.write('../linked/b', '')
    const git = await p.open({ cwd: '../linked' })
    expect(p.git('ls-tree', '--name-only', await git.pin('x', await git.snapshot()))).toBe('a\nb\n')
  })

  test.each([
    ['a repository with no commit', { commit: false }],
    ['a SHA-256 repository', { init: ['init', '-q', '--object-format=sha256'] }],
  ])('%s', async (_, options) => {
    const p = project({ a: '', b: '' }, options)
    const git = await p.open()
    await git.snapshot()
    p.sh('rm b')
    expect(p.git('ls-tree', '--name-only', await git.pin('x', await git.snapshot()))).toBe('a\n')
  })

  test('a folder that the repository around it ignores', async () => {
    const p = project({ '.gitignore': '*\n', 'play/a': '' })
    expect(await (await p.open({ cwd: 'play' })).names()).toEqual(['a'])
  })

  test('outside git, even if an agent then runs git init', async () => {
    const p = project({ a: '', 'node_modules/x': '', '.gitignore': 'out\n', out: '' }, { init: false })
    const git = await p.open()
    const before = await git.snapshot()
    await git.pin('start', before)
    expect([await git.names(), p.read('.git/HEAD')]).toEqual([['.gitignore', 'a'], undefined])
    p.sh('git init -q; touch b')
    const resumed = await p.open()
    expect(await resumed.changes(before, await resumed.snapshot())).toEqual([{ path: 'b', status: 'added' }])
  })
})
