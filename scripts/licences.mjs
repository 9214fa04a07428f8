// The bundles hold other people's code, so the package carries their licences.
import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'

/** `inputs` are the files that went into the bundles. */
export function writeLicences(inputs, target) {
  const folders = inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [])
  const notices = [...new Set(folders.map((folder) => realpathSync(folder)))].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)(\.\w+)?$/i.test(file))
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'))].join(
      '\n\n',
    )
  })
  writeFileSync(target, notices.join(`\n${'-'.repeat(80)}\n`))
}
