// What a job has printed so far. Its log has only the ending, so a reader who cannot wait goes to its file.
import { fileOutput, pageOf } from '../jobs/pages.ts'

const PAGE_BYTES = 1 << 16

/** Empty if the job runs on another machine. */
export function latestOutput(file: string, bytes: number): string {
  const output = fileOutput(file)
  return output ? pageOf(output, -bytes, bytes).text : ''
}

/** Gives the function that reads on, in whole lines unless one is very long. Told it is the last, it gives the rest. */
export function outputReader(file: string): (last: boolean) => Generator<string> {
  let offset = 0
  return function* (last) {
    const output = fileOutput(file)
    while (output && offset < output.size) {
      const isFull = output.size - offset > PAGE_BYTES
      const bytes = output.slice(offset, Math.min(output.size, offset + PAGE_BYTES))
      const length = bytes.lastIndexOf('\n') + 1 || (isFull || last ? bytes.length : 0)
      if (!length) return
      const { text, next } = pageOf(output, offset, length)
      offset = next
      yield text
    }
  }
}
