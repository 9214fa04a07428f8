// The program that the watchdog runs when Baton has died.
import { clear } from './leftovers.ts'

await clear(JSON.parse(`${process.argv[2]}`))
