// The cluster: runs that wait in PostgreSQL, and the workers that take them. The tables themselves are in `store`.
//
// `queueing.ts` sends a run and its files (`files.ts`) to the database and puts a job in the queue (`queue.ts`), as
// `schedules.ts` does on a timetable. A worker (`worker.ts`) gives each job to `take-run.ts`, which works on the run
// like any owner, within the worker's limits (`ceiling.ts`) and in a folder of its own (`checkout.ts`,
// `checkout-services.ts`), or else leaves it to the others (`declining.ts`). `results.ts` brings the changes back to a
// person's machine.
export { addSchedule, listSchedules, removeSchedule } from './schedules.ts'
export { listWorkers, startWorker } from './worker.ts'
