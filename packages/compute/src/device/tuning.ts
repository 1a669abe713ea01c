/** The shapes that kernels take on each kind of device, before calibration varies them. */
import { availableParallelism } from "node:os"

/** `registers` keeps a tile in each invocation; `shared` spreads one over a workgroup and its memory. */
export type Family = "registers" | "shared"

export interface MatmulTile {
  readonly family: Family
  /** Rows that one invocation owns. It always owns eight columns. */
  readonly rows: number
  /** Invocations across the columns, and down the rows. */
  readonly across: number
  readonly down: number
}

export interface AttentionTile {
  readonly lanes: number
  /** The queries, or the keys, that one workgroup owns. */
  readonly tile: number
}

export interface Tuning {
  readonly name: string
  /** Workgroup size of element-wise, row-wise and textured kernels. */
  readonly lanes: number
  /** Elements for each invocation of an element-wise kernel. */
  readonly elementShare: number
  /** Workgroup size of reductions over the vocabulary. */
  readonly vocabularyLanes: number
  /** Workgroup size of kernels in which a lane keeps a long run of values in registers. */
  readonly narrowLanes: number
  /** Whether large operands are read from copies in textures, as `ops/textureReads.ts` describes. */
  readonly usesTextures: boolean
  readonly attentionFamily: Family
  /** The tile of attention's `registers` family. */
  readonly attention: (headSize: number) => AttentionTile
  readonly deltaFamily: Family
  /** How many workgroups keep the device busy. */
  readonly workgroups: number
  /** A product's sum is cut into slices, which lanes can add side by side. And LoRA's shares a kernel with its input. */
  readonly splitsSums: boolean
  /** The tile of a product that reads no texture. Every kernel adds in the same order, so no choice changes a result. */
  readonly matmul: (rows: number, cols: number) => MatmulTile
  /** Rows that one invocation projects onto a low rank. */
  readonly projectRows: number
  /** Rows that one invocation sums for a LoRA gradient. */
  readonly slabRows: number
  /** The most tokens that go through the model together. */
  readonly batchRows: number
  /** The most that a part of a weight, or a chunk of logits, takes. */
  readonly chunkBytes: number
  /** From this size, consecutive rows are moved by a copy instead of a kernel. */
  readonly leastCopyBytes: number
  /** On a real GPU, a measurement takes its place. */
  readonly submissionWork: number
  /** Few enough that the device starts while the host is still recording. */
  readonly submissionDispatches: number
  /** How many are kept for reuse. */
  readonly bindGroups: number
}

/**
 * A workgroup is one 256-bit vector, and costs hundreds of cycles to start. Barriers are slow, loads at a uniform
 * address are cheap, and a loop is faster while it fits the CPU's cache of decoded instructions.
 */
export const software: Tuning = {
  name: "software",
  lanes: 8,
  elementShare: 64,
  vocabularyLanes: 16,
  narrowLanes: 8,
  usesTextures: true,
  attentionFamily: "registers",
  attention: (size) => ({ lanes: 8, tile: size > 128 ? 16 : 32 }),
  deltaFamily: "registers",
  workgroups: availableParallelism(),
  splitsSums: false,
  matmul: () => ({ family: "registers", rows: 8, across: 8, down: 1 }),
  projectRows: 16,
  slabRows: 512,
  batchRows: 512,
  chunkBytes: 2 ** 26,
  leastCopyBytes: 2 ** 10,
  submissionWork: 2e10,
  submissionDispatches: 32,
  // Lavapipe maps a page for each.
  bindGroups: 2 ** 11
}

/** With 512-bit vectors, taller tiles repay the time that they take to compile. */
export const softwareWide: Tuning = {
  ...software,
  name: "software-wide",
  lanes: 16,
  narrowLanes: 16,
  attention: (size) => ({ lanes: 16, tile: size === 64 ? 48 : size > 128 ? 16 : 32 }),
  matmul: (rows) => ({ family: "registers", rows: rows <= 16 ? 16 : rows < 128 ? 32 : 64, across: 16, down: 1 })
}

/** A card has about this many multiprocessors. */
const leastWorkgroups = 128

/** Whether a product has a workgroup for each of them, in tiles of so many rows and columns. */
export const fillsCard = (rows: number, cols: number, tileRows: number, tileCols: number): boolean =>
  Math.ceil(rows / tileRows) * Math.ceil(cols / tileCols) >= leastWorkgroups

/** The `large` tile for a product that fills a card with it. A smaller product is spread over the card by smaller tiles. */
export const tilesUpTo =
  (large: MatmulTile): Tuning["matmul"] =>
  (rows, cols) =>
    [large, mediumTile].find((tile) => fillsCard(rows, cols, tile.rows * tile.down, 8 * tile.across)) ?? smallTile

const mediumTile: MatmulTile = { family: "shared", rows: 4, across: 8, down: 16 }
const smallTile: MatmulTile = { family: "shared", rows: 1, across: 4, down: 16 }

/** Conventional sizes for a discrete card. They have not been tuned on one. */
export const gpu: Tuning = {
  name: "gpu",
  lanes: 128,
  elementShare: 8,
  vocabularyLanes: 256,
  narrowLanes: 32,
  usesTextures: false,
  attentionFamily: "shared",
  attention: () => ({ lanes: 32, tile: 32 }),
  deltaFamily: "shared",
  workgroups: 256,
  splitsSums: true,
  matmul: tilesUpTo({ family: "shared", rows: 8, across: 16, down: 16 }),
  projectRows: 2,
  slabRows: 128,
  batchRows: 4096,
  chunkBytes: 2 ** 28,
  leastCopyBytes: 2 ** 24,
  submissionWork: 1e11,
  submissionDispatches: 128,
  // More than a gradient binds.
  bindGroups: 2 ** 14
}
