import path from 'node:path'
import { textAt, upFrom } from '../paths.ts'
import { ensureFile } from './own-files.ts'
import type { Shadow } from './shadow.ts'

/** What nobody means to keep, for a folder that is not in git. Its own `.gitignore` files add to it or overrule it. */
const USUAL = [
  ...['node_modules', '.next', '.turbo', '.cache', '.gradle', '/target/', '.terraform', '.DS_Store'],
  ...['.venv', 'venv', '__pycache__', '*.pyc', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.tox'],
]

/** Puts the ignore rules from outside the workspace, as they now are, in force in the shadow, and gives them. */
export async function adoptIgnores(shadow: Shadow): Promise<string> {
  const rules = await outerIgnores(shadow)
  ensureFile(path.join(shadow.folder, 'info', 'exclude'), rules)
  return rules
}

/** The rules are rewritten to hold from the top of the workspace, and the weakest come first. */
async function outerIgnores({ workspace: { root }, env, repository }: Shadow): Promise<string> {
  if (!repository) return USUAL.join('\n')
  const { top, common, config } = repository
  const personal =
    config.get('core.excludesfile')?.replace(/^~(?=\/)/, () => `${env.HOME}`) ??
    path.join(env.XDG_CONFIG_HOME || `${env.HOME}/.config`, 'git', 'ignore')
  const above = [...upFrom(root)].slice(1).filter((folder) => folder.length >= top.length)
  const sources = [
    { folder: top, file: path.resolve(top, personal) },
    { folder: top, file: path.join(common, 'info', 'exclude') },
    ...above.reverse().map((folder) => ({ folder, file: path.join(folder, '.gitignore') })),
  ]
  const rules: string[] = []
  for (const { folder, file } of sources) {
    const lines = (textAt(file) ?? '').replace(/^\ufeff/, '').split(/\r?\n/)
    rules.push(...(folder === root ? lines : await seenFrom(path.relative(folder, root).split('/'), lines)))
  }
  return rules.join('\n')
}

/** Rules as they hold in a subfolder, which `steps` lead to. */
async function seenFrom(steps: string[], rules: string[]): Promise<string[]> {
  const { default: picomatch } = await import('picomatch')
  const matches = (step: string, part: string) => picomatch.isMatch(step, part, { dot: true, posix: true })

  function remainders(parts: string[], [step, ...later]: string[]): string[][] {
    const [part, ...rest] = parts
    if (!part) return []
    if (step === undefined) return [parts]
    if (part === '**') return [...remainders(parts, later), ...remainders(rest, [step, ...later])]
    return matches(step, part) ? remainders(rest, later) : []
  }

  return rules.flatMap((rule) => {
    // Only a slash before its end ties a rule to a folder.
    if (rule.startsWith('#') || !/\/./.test(rule.trimEnd())) return rule
    const sign = rule.startsWith('!') ? '!' : ''
    return remainders(rule.replace(/^!?\/?/, '').split('/'), steps).map((parts) => `${sign}/${parts.join('/')}`)
  })
}
