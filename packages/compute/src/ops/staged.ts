/**
 * WGSL by which eight lanes all read the same run of values. A software driver checks the bounds of each value that it
 * loads from a buffer, at eight instructions apiece. Here each lane fetches one texel of a staged copy, and the lanes
 * hand their values round, at about four.
 */
import type { Device } from "../device/Device.ts"
import { stagingShift } from "../device/Staging.ts"
import { unroll } from "../Kernel.ts"
import { byteLength, type Tensor } from "../Tensor.ts"

export const stagedLanes = 8

/** The values that the lanes fetch at once. */
export const stagedRun = 4 * stagedLanes

/** What fits the smallest texture that WebGPU guarantees. */
const mostBytes = 16 * 2 ** stagingShift * 8192

export const canStage = ({ tuning }: Device, ...tensors: ReadonlyArray<Tensor>): boolean =>
  tuning.stages && tensors.every((tensor) => tensor.cols % stagedRun === 0 && byteLength(tensor) <= mostBytes)

/** Values `4 · quad` to `4 · quad + 3` of the tensor that is staged in the texture `source`. */
export const stagedQuad = (source: string, quad: string): string =>
  `bitcast<vec4f>(textureLoad(${source}, vec2u((${quad}) & ${2 ** stagingShift - 1}u, (${quad}) >> ${stagingShift}u)))`

/** Fetches `count` values of `source` as `name`, from its value `4 · quad`. */
export const fetchRun = (name: string, source: string, quad: string, count: number): string =>
  unroll(
    count / stagedRun,
    (run) => `let ${name}_${run} = ${stagedQuad(source, `${quad} + ${run * stagedLanes}u + lane`)};`
  )

/** Value `at` of what was fetched as `name`. Every lane must ask. */
export const fetched = (name: string, at: number): string =>
  `subgroupShuffle(${name}_${Math.floor(at / stagedRun)}[${at % 4}], ${Math.floor((at % stagedRun) / 4)}u)`
