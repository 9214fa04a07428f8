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

/** Variables that move one of the above somewhere else. */
const MOVED_BY = ['GNUPGHOME', 'GH_CONFIG_DIR', 'AWS_SHARED_CREDENTIALS_FILE', 'GOOGLE_APPLICATION_CREDENTIALS']

function locate({ userHome, env }: Site, names: string[]): string[] {
  const moved = (name: string) =>
    env.XDG_CONFIG_HOME && name.startsWith('.config/') ? [name.replace('.config', () => `${env.XDG_CONFIG_HOME}`)] : []
  return names.flatMap((name) => [name, ...moved(name)]).map((name) => realPath(path.resolve(userHome, name)))
}

export const credentials = (site: Site): string[] =>
  locate(site, [...CREDENTIALS, ...MOVED_BY.flatMap((name) => site.env[name] || [])])

export const vendorLogins = (site: Site): string[] => locate(site, VENDOR_LOGINS)
