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
      {/* The page stays mounted and keeps polling, so that a token which another tab stores unlocks this one too. */}
      <main hidden={locked}>{run ? <RunPage key={run} id={run} /> : <RunsPage />}</main>
      <Toasts />
    </>
  )
}

keepToken()
followLinks()
listenForKeys()
render(<App />, document.body)
