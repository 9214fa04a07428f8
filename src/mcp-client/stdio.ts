import { ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client'
import type { Child } from '../workspace/types.ts'

/** The SDK's own transport would start the server itself, and it would then outlive a Baton that is killed. */
export function transportOver({ stdin, stdout, exited, stop }: Child): Transport {
  const buffer = new ReadBuffer()
  const next = () => {
    try {
      return buffer.readMessage()
    } catch {
      // A line that is JSON and no message, such as a log entry.
      return undefined
    }
  }
  const transport: Transport = {
    async start() {
      stdout.on('data', (bytes) => {
        try {
          buffer.append(bytes)
        } catch {
          // A message too large to hold. Ending the server fails the call that asked for it.
          void stop()
        }
        for (let message = next(); message !== null; message = next()) if (message) transport.onmessage?.(message)
      })
      void exited.then(() => transport.onclose?.())
    },
    send: async (message) => void stdin.write(serializeMessage(message)),
    async close() {
      stdin.end()
      await stop()
    },
  }
  return transport
}
