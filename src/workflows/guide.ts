/** What a model needs to know to write a script. */
export const SCRIPT_GUIDE = `JavaScript with top-level await and return; no imports, files, timers, Date.now or Math.random. Globals:
agent(prompt, {schema?, label?, agentType?, isolation?: "worktree", apply?}) gives its text or schema value, null if it failed; it sees only the prompt
parallel([() => ...]); pipeline(items, (previous, item, index) => ..., ...stages) has no barrier between stages; a throw gives null
sh(command) gives {exitCode, stdout, stderr}; phase(title); log(text); args
Or name a saved one: review (args: a git ref), deep-research (args: a question), ralph (args: {objective, checks?}; a fresh agent each round, only if asked for).`
