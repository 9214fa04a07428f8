import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test } from 'vitest'
import { sandboxTest, site } from '../../../test/workspace.ts'
import { temporaryFolder, until } from '../../../test/world.ts'

const onLinux = describe.runIf(process.platform === 'linux')

/** A server of this test's own, outside the sandbox. Gives a command that prints its answer or the error's code. */
async function serve(...where) {
  const server = http.createServer((_, response) => response.end('from the host')).listen(...where)
  onTestFinished(() => server.close())
  await once(server, 'listening')
  const { port } = server.address()
  return ask(port ? { host: '127.0.0.1', port } : { socketPath: where[0] })
}
const ask = (target) =>
  `node -e 'http.get(${JSON.stringify(target)}, (r) => r.pipe(process.stdout)).on("error", (e) => console.log(e.code))'`

sandboxTest('a command writes in the workspace and nowhere else, and the denial names the flag', async () => {
  const s = site({ files: { '.baton/a': 'kept', '.claude/a': 'kept' } })
  const output = await s.sh('ln -s .. up; for f in inside ../beside up/linked .baton/a .claude/b; do echo x > $f; done')
  await s.sh('mv .baton moved; rm -rf .claude')
  const contents = ['inside', '../beside', '../linked', '.baton/a', '.claude/a', '.claude/b'].map((name) =>
    s.read(name),
  )
  expect(contents).toEqual(['x\n', undefined, undefined, 'kept', 'kept', undefined])
  expect(output).toContain('--sandbox full-access')
})

sandboxTest('a read-only command writes only its temporary folder', async () => {
  const s = site({ sandbox: 'read-only' })
  const output = await s.sh('echo x > a; git commit --allow-empty -m b; echo scratch > $TMPDIR/a; cat $TMPDIR/a')
  expect([s.read('a'), s.git('log', '--format=%s')]).toEqual([undefined, 'Start\n'])
  expect(output).toMatch(/^scratch\n.*--sandbox workspace-write/m)
})

for (const [where, layout] of Object.entries({
  'outside the workspace': {},
  'inside the workspace': { home: 'my répo/deep/state' },
  "in a workspace that is the user's home": { cwd: 'user', git: false },
})) {
  sandboxTest(`a command sees only its run's part of a home ${where}, and no credentials`, async () => {
    const s = site(layout)
    const secrets = ['baton.db', 'config.json', 'output/other/a'].map((name) => `${s.home}/${name}`)
    secrets.push(...['.ssh/id', '.netrc', '.config/gh/hosts.yml'].map((name) => s.at('user', name)))
    for (const file of secrets) s.write(file, 'SECRET')
    s.write(s.workspace.outputPath('own'), 'own output')

    await s.sh(`mv deep moved; mv .config moved; echo x > '${s.home}/config.json'; echo x > '${s.home}/output/run/own'`)
    const output = await s.sh(`cat ~/.ssh/id '${secrets.join("' '")}' '${s.workspace.outputPath('own')}'`)
    expect(output).not.toContain('SECRET')
    expect(output).toContain('own output')
    expect(output).toContain('is hidden. `--sandbox full-access`')
    expect(secrets.map((file) => s.read(file))).toEqual(secrets.map(() => 'SECRET'))
  })
}

sandboxTest('a link named like a read-only folder uncovers nothing', async () => {
  const s = site({ files: { '../user/.ssh/keys/id': 'SECRET' } })
  await s.sh('ln -s ../user/.ssh/keys .claude')
  expect(await s.sh('cat .claude/id')).not.toContain('SECRET')
})

for (const sandbox of ['workspace-write', 'full-access']) {
  const testIt = sandbox === 'full-access' ? test : sandboxTest
  testIt(`no key is in a command's environment under ${sandbox}`, async () => {
    const env = { ACME_KEY: 'SECRET', BATON_API_KEY: 'SECRET', BATON_DATABASE_URL: 'SECRET', PLAIN: 'kept' }
    const { place } = site({ sandbox, env, secrets: ['ACME_KEY'] })
    const child = await place.spawn(['env'])
    const outputs = [text(child.stdout), place.exec('env'), place.exec('env', { unconfined: true })]
    for (const printed of await Promise.all(outputs)) {
      expect(printed.output ?? printed).toContain('PLAIN=kept')
      expect(printed.output ?? printed).not.toContain('SECRET')
    }
  })
}

sandboxTest("the temporary folder is shared by a run's commands and file tools, and goes with the run", async () => {
  const s = site()
  const temp = (await s.sh('echo shared > $TMPDIR/a; echo $TMPDIR')).trim()
  expect(await s.sh('cat $TMPDIR/a')).toBe('shared\n')
  expect(s.read(s.place.resolve(`${temp}/a`, 'write'))).toBe('shared\n')
  expect((await s.open({ run: 'other' }).at({}).exec('ls $TMPDIR/a')).exitCode).not.toBe(0)
  await s.sh('mkdir -p ~/go/pkg/mod && touch ~/go/pkg/mod/a && chmod -R a-w ~/go')
  await s.workspace.close()
  expect(fs.existsSync(path.dirname(temp))).toBe(false)
})

sandboxTest("a private file is out of commands' and file tools' reach, wherever TMPDIR is", async () => {
  const s = site({ files: { 'temp/a': '' } })
  s.env.TMPDIR = `${s.root}/temp`
  const workspace = s.open()
  const file = workspace.privatePath('settings')
  s.write(file, 'SECRET')
  expect((await workspace.at({}).exec(`cat '${file}'`)).output).not.toContain('SECRET')
  expect(() => workspace.at({}).resolve(file, 'read')).toThrow('hides it')
})

sandboxTest("caches have a writable home that keeps the user's settings and leaves their files alone", async () => {
  const s = site({ files: { '../user/.npm/old': '', '../user/.cache/browsers/one': 'installed\n' } })
  const fill = 'mkdir -p ~/.npm ~/.cache/pip ~/.new && touch ~/.npm/a ~/.cache/pip/a'
  expect(await s.sh(`${fill} && cat ~/.cache/browsers/one && git config user.name`)).toBe('installed\nTest\n')
  expect(await s.sh('ls ~/.npm; echo x >> ~/.gitconfig')).toMatch(/^a\n.*gitconfig/)
  expect(await s.sh('ls ~/.new', { sandbox: 'read-only' })).toMatch(/No such file/)
  expect([fs.readdirSync(s.at('user/.npm')), s.read('../user/.gitconfig').endsWith('x\n')]).toEqual([['old'], false])
})

onLinux('under bubblewrap', () => {
  sandboxTest("/tmp is the run's own, for commands and file tools alike", async () => {
    const s = site()
    const hosts = `${temporaryFolder()}/a`
    s.write(hosts, 'SECRET')
    await s.sh('echo mine > /tmp/made-by-a-command')
    expect(s.read(s.place.resolve('/tmp/made-by-a-command', 'read'))).toBe('mine\n')
    expect(fs.existsSync('/tmp/made-by-a-command')).toBe(false)
    if (!hosts.startsWith('/tmp/')) return
    expect(await s.sh(`cat ${hosts}`)).toContain(`${hosts} is hidden`)
    expect(() => s.place.resolve(hosts, 'read')).toThrow('--sandbox full-access')
  })

  sandboxTest('/run is empty, and a write in a hidden folder fails and is not lost in silence', async () => {
    const s = site({ files: { '../user/.ssh/id': '' } })
    expect(await s.sh('ls -A /run')).toBe('')
    expect(await s.sh('echo x > ~/.ssh/new')).toContain('Read-only file system')
  })

  sandboxTest('a command has no right to change mounts, even as root', async () => {
    const CAP_SYS_ADMIN = 1n << 21n
    const [, permitted] = /CapPrm:\s*(\w+)/.exec(await site().sh('cat /proc/self/status'))
    expect(BigInt(`0x${permitted}`) & CAP_SYS_ADMIN).toBe(0n)
  })

  sandboxTest("the host's network is out of reach without --network", async () => {
    const s = site()
    const command = await serve(0, '127.0.0.1')
    expect(await s.sh(command)).toBe('ECONNREFUSED\n')
    expect((await s.open({ network: true }).at({}).exec(command)).output).toBe('from the host')
  })

  for (const network of [false, true]) {
    sandboxTest(`the host's sockets are out of reach, ${network ? 'with' : 'without'} --network`, async () => {
      const s = site({ network })
      const command = await serve(s.at('host.sock'))
      expect(await s.sh(command)).toMatch(/^E[A-Z]+\n/)
      expect((await s.place.exec(command, { unconfined: true })).output).toBe('from the host')
    })
  }

  sandboxTest("a service is reachable on loopback from its run's commands, and from no other run's", async () => {
    const s = site()
    const stop = new AbortController()
    const script = `const s = http.createServer((_, r) => r.end("served")).listen(0, "127.0.0.1", () => fs.writeFileSync("port", "" + s.address().port))`
    const service = s.place.exec(`node -e '${script}'`, { signal: stop.signal })
    const command = ask({ host: '127.0.0.1', port: await until(() => Number(s.read('port'))) })
    expect(await s.sh(command, { sandbox: 'read-only' })).toBe('served')
    expect((await s.open({ run: 'other' }).at({}).exec(command)).output).toBe('ECONNREFUSED\n')
    stop.abort(new Error('enough'))
    await expect(service).rejects.toThrow('enough')
  })
})

sandboxTest('a failure to reach the network names the flag, unless it was given', async () => {
  const s = site()
  const command = 'echo "curl: (6) Could not resolve host: example.com" >&2'
  expect(await s.sh(command)).toContain('`--network`')
  expect(await s.place.exec(command, { splitOutput: true })).toMatchObject({
    output: '',
    stderr: expect.stringContaining('--network'),
  })
  expect((await s.open({ network: true }).at({}).exec(command)).output).not.toContain('--network')
})

sandboxTest(
  'a program confined for files keeps the network, its keys and its login, and gets its folders',
  async () => {
    const s = site({ files: { '../user/.codex/auth.json': 'login\n', '../user/.ssh/id': 'SECRET' } })
    const script = `${await serve(0, '127.0.0.1')}; echo " $KEY"; cat ~/.codex/auth.json ~/.ssh/id
    for f in inside ../beside ~/.local/agent/state .git/hooks/pre-commit; do echo x > $f; done; cat`
    const confine = { writable: [s.at('user/.local/agent')] }
    const child = await s.place.spawn(['bash', '-c', script], { env: { KEY: 'given' }, confine })
    child.stdin.end('input')
    expect(await text(child.stdout)).toBe('from the host given\nlogin\ninput')
    const written = ['inside', '../beside', '../user/.local/agent/state', '.git/hooks/pre-commit'].filter((f) =>
      s.read(f),
    )
    expect(written).toEqual(['inside', '../user/.local/agent/state'])
    expect(await s.sh('cat ~/.codex/auth.json')).not.toContain('login\n')
  },
)

sandboxTest("a registry's address reaches commands, and its tokens do not", async () => {
  const byVariable = ['//b.test/:_authToken=$', '{NPM_TOKEN}'].join('')
  const files = {
    '.npmrc': `registry=https://me:SECRET@a.test/\r\n//a.test/:_authToken=SECRET\r\n_auth = SECRET==\r\n${byVariable}\r\n`,
    '.yarnrc.yml': 'npmScopes:\n  a:\n    npmRegistryServer: "https://yarn.test"\n    npmAuthToken: SECRET\n',
    '.m2/settings.xml': '<url>https://maven.test</url><password>\nSECRET\n</password>',
    '.gradle/gradle.properties': 'org.gradle.caching=true\nossrhPassword=SECRET\ngpr.key=SECRET\n',
  }
  const s = site({ env: { GITHUB_TOKEN: 'SECRET' } })
  s.env.npm_config_userconfig = s.at('user/.npmrc')
  for (const [name, text] of Object.entries(files)) s.write(s.at('user', name), text)
  const names = Object.keys(files).join(' ')
  const command = `env; npm config get registry; cd; cat ${names}; cd '${s.at('user')}'; cat ${names}`
  const { output } = await s.open().at({}).exec(command)
  expect(output).not.toContain('SECRET')
  for (const kept of ['\nhttps://a.test/\n', byVariable, 'yarn.test', 'maven.test', 'caching=true'])
    expect(output).toContain(kept)
  expect(() => s.place.resolve('~/.npmrc', 'read')).toThrow('hides it')
  expect((await s.open({ network: true }).at({}).exec('echo $GITHUB_TOKEN')).output).toBe('SECRET\n')
})

sandboxTest(
  'without --network, a variable that is named like a credential has a stand-in that names the flag',
  async () => {
    const names = ['STRIPE_SECRET_KEY', 'SLACK_BOT_TOKEN', 'PGPASSWORD', 'ACME_API_KEY', 'AWS_SECRET_ACCESS_KEY']
    const env = { ...Object.fromEntries(names.map((name) => [name, 'hush'])), MAX_TOKENS: '5', SORT_KEY: 'id' }
    expect(await site({ env }).sh(`echo $${names.join(' $')} $MAX_TOKENS $SORT_KEY`)).toBe(
      `${'withheld-by-baton-without--network '.repeat(names.length)}5 id\n`,
    )
  },
)

sandboxTest('credentials are hidden where a variable has moved them', async () => {
  const s = site()
  const moved = { CODEX_HOME: 'codex', XDG_CONFIG_HOME: 'config', DOCKER_CONFIG: 'docker', KUBECONFIG: 'cluster' }
  for (const [name, to] of Object.entries(moved)) s.env[name] = s.at(to)
  s.env.KUBECONFIG += `:${s.at('second')}`
  const files = ['codex/auth.json', 'config/gh/hosts.yml', 'docker/config.json', 'cluster', 'second']
  for (const file of files) s.write(s.at(file), 'SECRET')
  s.write(s.at('config/other'), 'plain')
  const { output } = await s
    .open()
    .at({})
    .exec(`cd ..; cat ${files.join(' ')} config/other 2>&-`)
  expect(output).toBe('plain')
})

sandboxTest('Maven and Gradle are sent to the writable home', async () => {
  const s = site({ network: true, files: { '../user/.m2/repository/a': '', '../user/.gradle/caches/modules-2/a': '' } })
  const fill = 'mkdir -p $(echo $MAVEN_OPTS | cut -d= -f2)/.m2/repository/b $GRADLE_USER_HOME/caches/b'
  expect(await s.sh(`${fill} && ls ~/.m2/repository $GRADLE_RO_DEP_CACHE | grep -v : | xargs`)).toMatch(
    /^(b modules-2|modules-2 b)\n$/,
  )
})

sandboxTest("in a workspace that is the user's home, its start-up files and settings are read-only", async () => {
  const s = site({ cwd: 'user', git: false, files: { '.bashrc': 'kept', '.config/autostart/a': 'kept' } })
  await s.sh('for f in .bashrc .config/autostart/a notes; do echo x > $f; done')
  expect(['.bashrc', '.config/autostart/a', 'notes'].map((name) => s.read(name))).toEqual(['kept', 'kept', 'x\n'])
  expect(() => s.place.resolve('.bashrc', 'write')).toThrow('read-only')
})

sandboxTest("a task's saved output opens to whoever names it, and cannot be found by looking", async () => {
  const s = site({ limits: { resultChars: 1000 } })
  const outputFile = s.workspace.savedPath('run.1')
  await s.place.exec('echo PRIVATE', { outputFile })
  s.workspace.preview('PRIVATE'.repeat(200))
  await s.sh('yes PRIVATE | head -500')
  const output = s.at(s.home, 'output/run')

  expect(await s.sh(`grep -r PRIVATE '${output}'; ls -R '${output}'`)).not.toMatch(/PRIVATE|\.txt/)
  expect(() => s.place.resolve(path.dirname(outputFile), 'read')).toThrow('hides it')
  expect(s.place.unreadable()).toContain(path.dirname(outputFile))
  expect(await s.sh(`cat '${outputFile}'`)).toBe('PRIVATE\n')
  expect(s.place.resolve(outputFile, 'read')).toBe(outputFile)
  expect(() => s.place.resolve(outputFile, 'write')).toThrow('Cannot write')
})
