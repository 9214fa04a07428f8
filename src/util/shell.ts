/** Any text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  if (text.includes('\0')) throw new Error(`${JSON.stringify(text)} has a NUL character in it.`)
  return `'${text.replaceAll("'", "'\\''")}'`
}
