// The bundles hold other people's code, so the package carries their licences.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'

/** `metafiles` are esbuild's, and name every file that went into a bundle. */
export function writeLicences(metafiles, target) {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs))
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)(\.\w+)?$/i.test(file))
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'))].join(
      '\n\n',
    )
  })
  writeFileSync(target, notices.join(`\n${'-'.repeat(80)}\n`))
}
