/**
 * Says how a recurrence walks a batch. A run is consecutive rows that start from one state and end in another. States
 * are rows of a table, so a sequence resumes from a saved state and branches share the state at their fork.
 */
import type { Arena } from "../device/Device.ts"
import type { Tensor } from "../Tensor.ts"

export interface Run {
  readonly first: number
  readonly rows: number
  /** The slot of the state before the run. Without one it starts from zero. */
  readonly from: number | undefined
  /** The slot for the state after it, which may be `from`. Without one that state is dropped. */
  readonly to: number | undefined
}

export interface Wave {
  /** [runs][4], as in `Run`. */
  readonly runs: Tensor
  /** In all its runs. */
  readonly rows: number
}

export interface Scan {
  /** The runs of a wave go side by side, after those of the waves before it. */
  readonly waves: ReadonlyArray<Wave>
  /** Likewise, from the last run to the first. Empty unless it is for training. */
  readonly backwardWaves: ReadonlyArray<Wave>
  readonly all: Wave
}

const noSlot = 0xffffffff

/** WGSL for a kernel that binds `runs`. */
export const runDeclarations = /* wgsl */ `
  const NO_SLOT = ${noSlot}u;
  struct Run { first: u32, end: u32, start: u32, finish: u32 }
  fn runAt(index: u32) -> Run {
    let run = runs[index];
    return Run(run.x, run.x + run.y, run.z, run.w);
  }`

/** A run comes after the one that makes its state. With `inTurn`, it also comes after others that start from that state. */
const wavesOf = (runs: ReadonlyArray<Run>, inTurn: boolean): ReadonlyArray<ReadonlyArray<Run>> => {
  const waves: Array<Array<Run>> = []
  const readyAt = new Map<number | undefined, number>()
  for (const run of runs) {
    const at = run.from === undefined ? 0 : (readyAt.get(run.from) ?? 0)
    ;(waves[at] ??= []).push(run)
    readyAt.set(run.to, at + 1)
    if (inTurn) readyAt.set(run.from, at + 1)
  }
  return waves
}

/** Going backward each run adds to the gradient of the state that it started from, so those with one start take turns. */
export const scanLayout = (arena: Arena, runs: ReadonlyArray<Run>, training: boolean): Scan => {
  const upload = (some: ReadonlyArray<Run>): Wave => ({
    runs: arena.indices(
      some.flatMap(({ first, from = noSlot, rows, to = noSlot }) => [first, rows, from, to]),
      4
    ),
    rows: some.reduce((total, { rows }) => total + rows, 0)
  })
  const all = upload(runs)
  const uploadAll = (waves: ReadonlyArray<ReadonlyArray<Run>>): ReadonlyArray<Wave> =>
    waves.length === 1 ? [all] : waves.map(upload)
  return {
    all,
    waves: uploadAll(wavesOf(runs, false)),
    backwardWaves: training ? uploadAll(wavesOf(runs, true).toReversed()) : []
  }
}
