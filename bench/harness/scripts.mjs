import { toolCall } from 'baton-agents/testing'

/** Makes a call `steps` times and then answers, run after run. It counts, since reading a long request is slow. */
export function stepping(steps, call = () => toolCall('read', { path: 'src/0/0.txt' })) {
  let asked = 0
  return (request) => (++asked % (steps + 1) ? call(request) : 'Done.')
}
