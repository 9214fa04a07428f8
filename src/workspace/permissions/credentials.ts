import path from 'node:path'
import { oncePer } from '../../util/once.ts'
import { entryAt, isWithin, realPath } from '../paths.ts'
import type { Site } from '../site.ts'

const CREDENTIALS = [
  '.ssh',
  '.gnupg',
  '.aws',
  '.azure',
  '.kube',
  '.docker',
  '.netrc',
  '.pgpass',
  '.pypirc',
  '.git-credentials',
  '.password-store',
  '.vault-token',
  '.cargo/credentials',
  '.cargo/credentials.toml',
  '.gem/credentials',
  '.m2/settings-security.xml',
  '.composer/auth.json',
  '.config/composer/auth.json',
  '.cache/huggingface/token',
  '.cache/huggingface/stored_tokens',
  '.terraform.d/credentials.tfrc.json',
  '.config/gcloud',
  '.config/gh',
  '.config/glab-cli',
  '.config/git/credentials',
  '.config/op',
  '.local/share/keyrings',
  'Library/Keychains',
  // Browsers keep cookies and passwords here.
  '.mozilla',
  '.config/google-chrome',
  '.config/chromium',
  'Library/Application Support/Firefox',
  'Library/Application Support/Google/Chrome',
]

const VENDOR_LOGINS = [
  '.claude.json',
  '.claude/.credentials.json',
  '.codex/auth.json',
  '.gemini/oauth_creds.json',
  '.local/share/opencode/auth.json',
]

/** Settings that hold both a registry's address, which builds need, and its tokens. Commands get a copy without tokens. */
export const MIXED_SETTINGS = ['.npmrc', '.yarnrc.yml', '.bunfig.toml', '.m2/settings.xml', '.gradle/gradle.properties']

const SECRET_LINE = /^[^=\n]*?(?:token|password|passphrase|secret|_auth|authident|key)["']?[ \t]*[=:].*/gim
const SECRET_ELEMENT = /<(password|passphrase|httpHeaders)>.*?<\/\1>/gs
const LOGIN_IN_URL = /(?<=:\/\/)[^\s/@]+@/g

/** A secret that is only the name of a variable, such as `${NPM_TOKEN}`, stays. */
export const withoutSecrets = (settings: string): string =>
  [SECRET_ELEMENT, LOGIN_IN_URL, SECRET_LINE].reduce(
    (text, pattern) => text.replace(pattern, (found) => (/\$\{[\w.]+[^}]*\}/.test(found) ? found : '')),
    settings,
  )

/** The names that variables with credentials usually have, such as `GITHUB_TOKEN` and `PGPASSWORD`. */
export const CREDENTIAL_VARIABLES = /((^|_)(TOKEN|SECRET|(API|ACCESS|SECRET|PRIVATE)_?KEY)|PASSWORD|PASSPHRASE)$/i

/** By variable, the file or folder in the home that it moves somewhere else. */
const MOVED_BY = {
  XDG_CONFIG_HOME: '.config',
  XDG_DATA_HOME: '.local/share',
  XDG_CACHE_HOME: '.cache',
  GNUPGHOME: '.gnupg',
  AWS_SHARED_CREDENTIALS_FILE: '.aws/credentials',
  AZURE_CONFIG_DIR: '.azure',
  CLOUDSDK_CONFIG: '.config/gcloud',
  GOOGLE_APPLICATION_CREDENTIALS: '.config/gcloud/application_default_credentials.json',
  KUBECONFIG: '.kube/config',
  DOCKER_CONFIG: '.docker',
  NETRC: '.netrc',
  PGPASSFILE: '.pgpass',
  PASSWORD_STORE_DIR: '.password-store',
  GH_CONFIG_DIR: '.config/gh',
  CARGO_HOME: '.cargo',
  HF_HOME: '.cache/huggingface',
  CLAUDE_CONFIG_DIR: '.claude',
  CODEX_HOME: '.codex',
}

/** Real paths, which need not exist. */
export interface Secrets {
  credentials: string[]
  /** What a vendor's program needs, and commands do not get. */
  logins: string[]
}

export function findSecrets({ userHome, env }: Site): Secrets {
  // `KUBECONFIG` is a list.
  const moves = Object.entries(MOVED_BY).flatMap(([variable, from]) =>
    (env[variable]?.split(path.delimiter) ?? []).filter(Boolean).map((to) => ({ from, to })),
  )
  const movedCopies = (name: string) =>
    moves.flatMap(({ from, to }) => {
      if (isWithin(from, name)) return [path.join(to, path.relative(from, name))]
      return isWithin(name, from) ? [to] : []
    })
  // Most of these files are missing, and most share a folder.
  const realFolder = oncePer((folder: string) => realPath(folder))
  const real = (file: string) =>
    entryAt(file) ? realPath(file) : path.join(realFolder(path.dirname(file)), path.basename(file))
  const locate = (names: string[]) =>
    names.flatMap((name) => [name, ...movedCopies(name)]).map((name) => real(path.resolve(userHome, name)))
  return { credentials: locate(CREDENTIALS), logins: locate([...VENDOR_LOGINS, ...MIXED_SETTINGS]) }
}
