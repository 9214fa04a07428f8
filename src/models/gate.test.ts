import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { Gate } from './gate.ts'

const PACE = { firstRetryMs: 500, longestRetryMs: 60_000 }
beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

function fill(gate) {
  let entered = 0
  while (entered < 100 && gate.tryEnter()) entered++
  return entered
}

function fail(gate, fault) {
  gate.failed(fault)
  gate.leave()
}

test('it reopens for as many as the provider took, and widens with success', () => {
  const gate = new Gate(PACE)
  expect(fill(gate)).toBe(100)
  for (let n = 0; n < 96; n++) fail(gate, { busy: true, waitMs: 1000 })
  for (let n = 0; n < 4; n++) gate.leave()
  vi.advanceTimersByTime(999)
  expect(fill(gate)).toBe(0)
  vi.advanceTimersByTime(1)
  expect(fill(gate)).toBe(4)
  for (let n = 0; n < 4; n++) gate.succeeded()
  expect(fill(gate)).toBe(1)
})

test('a stray error holds nobody up, and a streak holds everybody', () => {
  const gate = new Gate(PACE)
  fill(gate)
  fail(gate, {})
  expect(gate.shutForMs).toBe(0)
  for (let n = 0; n < 99; n++) fail(gate, {})
  expect(gate.shutForMs).toBeGreaterThan(0)
  expect(gate.shutForMs).toBeLessThanOrEqual(500)
})

test('in an outage one request at a time probes, at longer and longer intervals', () => {
  const gate = new Gate(PACE)
  const waits = []
  gate.tryEnter()
  for (let n = 0; n < 10; n++) {
    fail(gate, { busy: true })
    waits.push(gate.shutForMs)
    vi.advanceTimersByTime(Math.ceil(gate.shutForMs))
    expect(fill(gate)).toBe(1)
  }
  expect(waits.slice(0, 7)).toEqual(waits.slice(0, 7).toSorted((a, b) => a - b))
  expect(waits[9]).toBeGreaterThanOrEqual(45_000)
  expect(waits[9]).toBeLessThanOrEqual(60_000)
})

test('waiters go in order, and those who give up leave no timer', async () => {
  const gate = new Gate(PACE)
  gate.tryEnter()
  const month = 30 * 864e5
  fail(gate, { busy: true, waitMs: month })
  const quitter = new AbortController()
  const quit = gate.enter(quitter.signal)
  quitter.abort(new Error('stopped'))
  await expect(quit).rejects.toThrow('stopped')
  expect(vi.getTimerCount()).toBe(0)

  const order = []
  for (const n of [1, 2, 3]) gate.enter(new AbortController().signal).then(() => order.push(n) && gate.leave())
  await vi.advanceTimersByTimeAsync(month - 1)
  expect(order).toEqual([])
  await vi.advanceTimersByTimeAsync(1)
  expect(order).toEqual([1, 2, 3])
})

test("the wait for a quota's reset is no part of an outage", () => {
  const gate = new Gate({ firstRetryMs: 1, longestRetryMs: 60_000 })
  gate.failed({ busy: true, waitMs: 7_200_000 })
  vi.advanceTimersByTime(7_201_000)
  expect(gate.failingForMs).toBe(1000)
})
