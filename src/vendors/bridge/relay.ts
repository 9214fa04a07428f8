import { type Endpoint, TOKEN_VARIABLE } from '../vendor.ts'

/** Posts each line of its input to the bridge, and prints each message that comes back, as JSON or as an event. */
const SCRIPT = `const eachLine = (input, use, begun = '') =>
  input.setEncoding('utf8').on('data', (text) => {
    const lines = (begun + text).split('\\n')
    begun = lines.pop()
    lines.forEach(use)
  })
const headers = {
  authorization: 'Bearer ' + process.env.${TOKEN_VARIABLE},
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
}
const print = (line) => /^(data: )?{/.test(line) && console.log(line.replace(/^data: /, ''))
eachLine(process.stdin, (body) =>
  require('http').request(process.argv[1], { method: 'POST', headers }, (answer) => eachLine(answer, print)).end(body))`

/**
 * A program that serves the bridge on standard input and output, for an agent that takes no server on HTTP. Its code is
 * on its command line, because the agent's sandbox may hide the folder that Baton is installed in.
 */
export const relayTo = ({ url, token }: Endpoint) => ({
  command: process.execPath,
  args: ['-e', SCRIPT, url],
  env: [{ name: TOKEN_VARIABLE, value: token }],
})
