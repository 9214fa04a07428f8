// Preloaded into every Node process that is timed, a bare one too. It tells what the process used, as it exits.
const fs = require('node:fs')

process.on('exit', () => {
  const { user, system } = process.cpuUsage()
  // The peak that `resourceUsage` gives is never below that of the process that started this one.
  const peak = /VmHWM:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1] * 1024
  fs.writeFileSync(process.env.BATON_BENCH_USAGE, JSON.stringify({ cpu: (user + system) / 1000, peak }))
})
