// The least that any client could take: the same requests, with nothing built, parsed or stored.
import http from 'node:http'
import { finished } from 'node:stream/promises'
import { range } from './measure.mjs'

/** Runs `work`, and gives a function that sends its requests again, as many at a time, for the same replies. */
export async function rehearse({ model }, work, atOnce = 1) {
  const { script } = model
  const exchanges = []
  model.script = async (request) => {
    const reply = await script(request)
    exchanges.push({ body: request.raw, reply })
    return reply
  }
  await work()
  model.script = script

  async function resend() {
    const agent = new http.Agent({ keepAlive: true })
    const waiting = exchanges.entries()
    model.script = ({ headers }) => exchanges[headers['x-exchange']].reply
    const send = ([n, { body }]) =>
      new Promise((resolve, reject) => {
        const options = { method: 'POST', agent, headers: { 'x-exchange': n } }
        const read = (response) => resolve(finished(response.resume()))
        http.request(`${model.url}/chat/completions`, options, read).on('error', reject).end(body)
      })
    await Promise.all(
      range(atOnce, async () => {
        for (const exchange of waiting) await send(exchange)
      }),
    )
    model.script = script
    agent.destroy()
  }
  return Object.assign(resend, { requests: exchanges.length })
}
