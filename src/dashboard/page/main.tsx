import { render } from 'preact'
import { listenForKeys } from './keys.ts'
import { Toasts } from './parts/action.tsx'
import { followLinks, route } from './route.ts'
import { connection, keepToken } from './server.ts'
import { Locked, TopBar } from './views/frame.tsx'
import { RunPage } from './views/run.tsx'
import { RunsPage } from './views/runs.tsx'

function App() {
  const { run } = route.value
  const locked = connection.value === 'locked'
  return (
    <>
      <TopBar />
      {locked && <Locked />}
      {/* It stays, and goes on asking, so that a new token from another tab lets this one in too. */}
      <main hidden={locked}>{run ? <RunPage key={run} id={run} /> : <RunsPage />}</main>
      <Toasts />
    </>
  )
}

keepToken()
followLinks()
listenForKeys()
render(<App />, document.body)
