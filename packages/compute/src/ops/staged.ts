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

/** The values that the lanes fetch at once. A run starts at a multiple of this, and its length is one. */
export const stagedRun = 4 * stagedLanes

/** What fits the smallest texture that WebGPU guarantees. */
const mostBytes = 16 * 2 ** stagingShift * 8192

export const canStage = ({ tuning }: Device, ...tensors: ReadonlyArray<Tensor>): boolean =>
  tuning.stages && tensors.every((tensor) => tensor.cols % stagedRun === 0 && byteLength(tensor) <= mostBytes)

/** Fetches `count` values of the texture `source` as `name`, from its value `4 · quad`. */
export const fetchRun = (name: string, source: string, quad: string, count: number): string =>
  unroll(
    count / stagedRun,
    (run) => /* wgsl */ `
      let ${name}At${run} = ${quad} + ${run * stagedLanes}u;
      let ${name}Place${run} = vec2u((${name}At${run} & ${2 ** stagingShift - 1}u) + lane, ${name}At${run} >> ${stagingShift}u);
      let ${name}_${run} = bitcast<vec4f>(textureLoad(${source}, ${name}Place${run}));`
  )

/** Value `at` of what was fetched as `name`. Every lane must ask. */
export const fetched = (name: string, at: number): string =>
  `subgroupShuffle(${name}_${Math.floor(at / stagedRun)}[${at % 4}], ${Math.floor((at % stagedRun) / 4)}u)`
