/** What the `step` and `pass` benchmarks share: their options, their rounds and their common tables. */
import type { DeviceInfo } from "@effect-grpo/core"
import { Array, Console, Effect, Number, type Scope } from "effect"
import { availableParallelism } from "node:os"
import { type ChildFailed, inChild } from "./children.ts"
import { hasPython } from "./python.ts"
import type { KernelSeconds, Usage } from "./measure.ts"
import type { Shape, Size } from "./shapes.ts"
import { mebibytes, medianOf, percent, printTable } from "./table.ts"
import { temporaryFolder } from "./temporaryFolder.ts"

export interface Options {
  readonly size: Size
  readonly rounds: number
  /** Whether the peer runs. Undefined leaves it to the benchmark. */
  readonly peer: boolean | undefined
  /** Whether one more run, which is not timed, finds our time per kernel. */
  readonly kernels: boolean
}

export interface Timed {
  readonly seconds: number
  readonly peakBytes: number
}

export interface Round<Ours, Theirs> {
  readonly ours: Ours
  readonly theirs: Theirs | undefined
}

export const checkpointFolder = (shape: Shape): Effect.Effect<string, ChildFailed, Scope.Scope> =>
  Effect.tap(temporaryFolder, (folder) => inChild("writeCheckpoint", { folder, shape }))

export const describeDevice = ({ kernels, name }: DeviceInfo): string =>
  `${name} (${kernels} kernels), ${availableParallelism()} cores.`

export const memoryLabel = ({ software }: DeviceInfo): string =>
  software ? "Peak RSS, MiB" : "Peak RSS on the host, without the GPU's memory, MiB"

export const peerRuns = (wanted: boolean): Effect.Effect<boolean> =>
  wanted && !hasPython
    ? Effect.as(Console.error("There is no Python, so the figures are ours alone."), false)
    : Effect.succeed(wanted)

/** Ours and then theirs, round after round, so that a busy machine slows both alike. */
export const alternate = <Ours extends Timed, Theirs extends Timed, E>(
  label: string,
  rounds: number,
  ours: Effect.Effect<Ours, E>,
  theirs: Effect.Effect<Theirs, E> | undefined
): Effect.Effect<ReadonlyArray<Round<Ours, Theirs>>, E> =>
  Effect.forEach(Array.range(1, rounds), (round) => {
    const announce =
      (side: string) =>
      ({ peakBytes, seconds }: Timed) =>
        Console.error(
          `${label}, round ${round} of ${rounds}, ${side}: ${seconds.toFixed(2)} s, ${mebibytes(peakBytes)} MiB`
        )
    return Effect.all({
      ours: Effect.tap(ours, announce("ours")),
      theirs: theirs ? Effect.tap(theirs, announce("peer")) : Effect.undefined
    })
  })

/** `times` names the figures in seconds. Each ratio is the median of the rounds' own ratios. */
export const printComparison = <Side extends Timed>(
  device: DeviceInfo,
  peer: string,
  rounds: ReadonlyArray<Round<Side, Side>>,
  times: Readonly<Record<string, (side: Side) => number>>
): Effect.Effect<void> => {
  const pairs = rounds.flatMap(({ ours, theirs }) => (theirs ? [{ ours, theirs }] : []))
  const row = (name: string, figure: (side: Side) => number, digits: number, ratio: (share: number) => string) => {
    const own = [name, medianOf(rounds, ({ ours }) => figure(ours)).toFixed(digits)]
    if (pairs.length === 0) return own
    const theirs = medianOf(pairs, ({ theirs }) => figure(theirs)).toFixed(digits)
    return [...own, theirs, ratio(medianOf(pairs, ({ ours, theirs }) => figure(theirs) / figure(ours)))]
  }
  return printTable(pairs.length === 0 ? ["Figure", "Ours"] : ["Figure", "Ours", peer, "Ours is"], [
    ...Object.entries(times).map(([name, figure]) =>
      row(`${name}, seconds`, figure, 2, (ratio) => `${ratio.toFixed(2)}× as fast`)
    ),
    row(
      memoryLabel(device),
      ({ peakBytes }) => mebibytes(peakBytes),
      0,
      (ratio) => `${(1 / ratio).toFixed(2)}× as large`
    )
  ])
}

export const printPositions = (
  passes: ReadonlyArray<string>,
  rounds: ReadonlyArray<Usage & { readonly nodes: number }>
): Effect.Effect<void> =>
  printTable(
    ["Our pass", "Positions", "Nodes of the prefix tree", "Ratio"],
    passes.map((pass) => [
      pass,
      medianOf(rounds, ({ positions }) => positions[pass] ?? 0).toFixed(0),
      medianOf(rounds, ({ nodes }) => nodes),
      medianOf(rounds, ({ nodes, positions }) => (positions[pass] ?? 0) / nodes).toFixed(3)
    ])
  )

export const printKernels = (kernels: KernelSeconds): Effect.Effect<void> => {
  const total = Number.sumAll(Object.values(kernels))
  return printTable(
    ["Our kernel, in a profiled run", "Seconds", "Share"],
    Object.entries(kernels)
      .sort(([, a], [, b]) => b - a)
      .map(([name, seconds]) => [name, seconds.toFixed(3), percent(seconds / total)])
  )
}
