/** Running totals of what a device has done, for benchmarks and tests. */
export class Meter {
  readonly counts = new Map<string, number>()
  /** Spent inside batches of work. */
  busySeconds = 0

  count(name: string, amount: number): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + amount)
  }

  reset(): void {
    this.counts.clear()
    this.busySeconds = 0
  }
}
