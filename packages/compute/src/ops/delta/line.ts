/**
 * A line is a column or a row of one head's state S[keySize][valueSize]. A kernel says what each token does to a line,
 * and a family says which lanes hold it and how operands reach them. A kernel's WGSL sees:
 *
 *   run, head    whose state this is
 *   own          the line's number
 *   query, key   where the head's q and k begin in a row of `qkv`
 *   live         false past the last line. Such lanes repeat it, so that loops stay uniform, and must store nothing
 *   leads        true in one live lane of each line
 *   row, at      in a sweep: the token, and row · HEADS + head
 *
 * In a pattern, # stands for the number of one of the lane's vectors.
 */
import type { Kernel } from "../../Kernel.ts"
import { runDeclarations } from "../scan.ts"
import { type Registers, registers } from "../wgsl.ts"
import { deltaConstants, type DeltaHeads, qkvWidth } from "./heads.ts"

export type Axis = "column" | "row"

/** An operand with a value for each place along the line. A token's begins at vector `start` of `table`. */
export interface Along {
  readonly name: string
  readonly table: string
  readonly start: string
}

/** An operand with one value for the whole line. A sweep sees it under its name. */
export interface Single {
  readonly name: string
  readonly type: "f32" | "vec2f" | "vec4f"
  readonly value: string
}

/** The inner product of two patterns over the whole line. */
export interface Sum {
  readonly name: string
  readonly a: string
  readonly b: string
}

/** One pass over the tokens of a run. It sees what earlier sweeps stored for its line. */
export interface Sweep {
  readonly backward: boolean
  readonly along: ReadonlyArray<Along>
  readonly singles: ReadonlyArray<Single>
  /** Only `finish` sees a `Sum` listed here, so no lane has to wait for it. */
  readonly step: ReadonlyArray<string | Sum>
  /** Runs in one live lane for each token, and sees its singles and sums. */
  readonly finish?: string
  /** Whether `finish` carries a variable from token to token, and so must take them in order, in the lane that leads. */
  readonly carries?: boolean
}

export interface Line extends Pick<Registers, "element"> {
  /** Repeats a pattern for each of the lane's vectors. */
  readonly each: (pattern: string) => string
  /** The pattern for an operand's vectors. */
  readonly read: (operand: Along) => string
  /** Declares a sum in every lane of the line. The whole workgroup must reach it. */
  readonly total: (sum: Sum) => string
  /** Move the vectors called `name` from and to the state in one of the run's slots. */
  readonly load: (name: string, table: string, slot: Slot) => string
  readonly store: (name: string, table: string, slot: Slot, operator: "=" | "+=") => string
  readonly kernel: (name: string, bindings: Kernel["bindings"], body: ReadonlyArray<string | Sweep>) => Kernel
}

type Slot = "start" | "finish"

export interface Layout {
  readonly heads: DeltaHeads
  readonly axis: Axis
  /** The lines that one workgroup holds. */
  readonly lines: number
}

export const lineLength = (heads: DeltaHeads, axis: Axis): number =>
  axis === "column" ? heads.keySize : heads.valueSize

export const lineCount = (heads: DeltaHeads, axis: Axis): number =>
  axis === "column" ? heads.valueSize : heads.keySize

/** A whole line, as the widest vectors in which its operands can be read. */
export const wholeLine = ({ axis, heads }: Layout): Registers =>
  axis === "column" ? registers(heads.keySize, qkvWidth(heads)) : registers(heads.valueSize)

export const repeat = (held: Registers, pattern: string): string => held.each((i) => pattern.replaceAll("#", String(i)))

/** The value at a `place` along the lane's line, in a table of states. */
export const stateValue = ({ axis }: Layout, table: string, slot: Slot, place: string): string =>
  `${table}[(run.${slot} * HEADS + head) * KEY * VALUE + ${
    axis === "column" ? `${place} * VALUE + own` : `own * VALUE + ${place}`
  }]`

export const lineDeclarations = ({ axis, heads, lines }: Layout, held: Registers): string => /* wgsl */ `
  ${runDeclarations}
  ${deltaConstants(heads)}
  ${held.declarations}
  const LINES = ${lines}u;
  const LINE_COUNT = ${lineCount(heads, axis)}u;`

/** Neighbouring lanes hold neighbouring lines, and the first LINES lanes lead. */
export const findLine = /* wgsl */ `
  let tiles = (LINE_COUNT + LINES - 1u) / LINES;
  let run = runAt(group / tiles / HEADS);
  let head = group / tiles % HEADS;
  let live = group % tiles * LINES + lane % LINES < LINE_COUNT;
  let leads = live && (LANES == LINES || lane < LINES);
  let own = min(group % tiles * LINES + lane % LINES, LINE_COUNT - 1u);
  let query = head / SHARE * KEY;
  let key = query + KEY_HEADS * KEY;
  let tokens = run.end - run.first;`

/** Declares `row` and `at` for the token that a sweep reaches after `count` others. */
export const findToken = ({ backward }: Sweep, count: string): string => /* wgsl */ `
  let row = ${backward ? `run.end - 1u - (${count})` : `run.first + ${count}`};
  let at = row * HEADS + head;`
