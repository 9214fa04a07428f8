import path from 'node:path'
import { realPath } from '../paths.ts'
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
]

const VENDOR_LOGINS = [
  '.claude.json',
  '.claude/.credentials.json',
  '.codex/auth.json',
  '.gemini/oauth_creds.json',
  '.local/share/opencode/auth.json',
]

/** A build needs these for its registry's address, and they hold its tokens too. Commands get a copy without those. */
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

/** The same credentials as variables. */
export const CREDENTIAL_VARIABLES =
  /^(AWS_(SECRET_ACCESS_KEY|SESSION_TOKEN)|AZURE_CLIENT_SECRET|(GH|GITHUB|GITLAB|VAULT|HF|NPM|NODE_AUTH|CARGO_REGISTRY)_TOKEN)$/

/** Variables that move one of the above somewhere else. */
const MOVED_BY = ['GNUPGHOME', 'GH_CONFIG_DIR', 'AWS_SHARED_CREDENTIALS_FILE', 'GOOGLE_APPLICATION_CREDENTIALS']

function locate({ userHome, env }: Site, names: string[]): string[] {
  const moved = (name: string) =>
    env.XDG_CONFIG_HOME && name.startsWith('.config/') ? [name.replace('.config', () => `${env.XDG_CONFIG_HOME}`)] : []
  return names.flatMap((name) => [name, ...moved(name)]).map((name) => realPath(path.resolve(userHome, name)))
}

export const credentials = (site: Site): string[] =>
  locate(site, [...CREDENTIALS, ...MOVED_BY.flatMap((name) => site.env[name] || [])])

export const logins = (site: Site): string[] => locate(site, [...VENDOR_LOGINS, ...MIXED_SETTINGS])
