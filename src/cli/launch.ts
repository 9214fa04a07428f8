#!/usr/bin/env node
// The `baton` program, built as CommonJS. Loading and compiling code is half the cost of a short command, so this loads the bundle's
// scripts itself and keeps what V8 has compiled of them, beside them, where it is as well guarded as they are.
import fs from 'node:fs'
import path from 'node:path'
import vm from 'node:vm'
import { crc32 } from 'node:zlib'

const SCRIPTS = path.join(__dirname, 'cli')
const COMPILED = path.join(__dirname, 'compiled', process.version)

const loaded = new Map<string, { module: { exports: unknown }; script: vm.Script; sum: number }>()

function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name)
  const known = loaded.get(name)
  if (known) return known.module.exports

  const filename = path.join(SCRIPTS, name)
  const source = fs.readFileSync(filename)
  const sum = crc32(source)
  const wrapped = `(function (module, exports, require, __filename) {${source}\n})`
  const script = new vm.Script(wrapped, { filename, cachedData: compiledCode(name, sum) })
  const module = { exports: {} }
  loaded.set(name, { module, script, sum })
  script.runInThisContext()(module, module.exports, load, filename)
  return module.exports
}

/** V8 would run code that is stale or half written, so a file ends in a checksum of itself and of its source. */
function compiledCode(name: string, sum: number): Buffer | undefined {
  try {
    const file = fs.readFileSync(path.join(COMPILED, name))
    const code = file.subarray(0, -4)
    return crc32(code, sum) === file.readUInt32LE(code.length) ? code : undefined
  } catch {
    return undefined
  }
}

/** V8 compiles a function when it is first called, so a command that needed a new script adds to the others too. */
function keepCompiledCode(): void {
  const rejected = [...loaded.values()].map(({ script }) => script.cachedDataRejected)
  // V8 rejects what was compiled under other flags. Only the first script is sure to have met those of the next start.
  if (!rejected[0] && !rejected.includes(undefined)) return
  try {
    fs.mkdirSync(COMPILED, { recursive: true })
    for (const [name, { script, sum }] of loaded) {
      const code = script.createCachedData()
      const ending = Buffer.alloc(4)
      ending.writeUInt32LE(crc32(code, sum))
      fs.writeFileSync(path.join(COMPILED, name), Buffer.concat([code, ending]))
    }
  } catch {
    // Where Baton is installed read-only, it compiles at each start.
  }
}

process.once('exit', keepCompiledCode)
load('./main.js')
