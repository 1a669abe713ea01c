/**
 * WGSL by which a workgroup's lanes all read the same run of values. A software driver checks the bounds of each value
 * that it loads from a buffer, at eight instructions apiece. Here each lane fetches one texel of a copy in a texture, and the
 * lanes hand their values round, at about four.
 */
import type { Device } from "../device/Device.ts"
import { mostTextureBytes, textureShift } from "../device/TextureCopies.ts"
import { unroll } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"

/** The values that the lanes fetch at once. */
export const textureRun = (lanes: number): number => 4 * lanes

export const fitsTextures = ({ tuning }: Device, ...tensors: ReadonlyArray<Pick<Tensor, "cols" | "rows">>): boolean =>
  tuning.usesTextures &&
  tensors.every(({ cols, rows }) => cols % textureRun(tuning.lanes) === 0 && 4 * rows * cols <= mostTextureBytes)

/** Where a tensor's texture has the texel `quad`. */
export const texelOf = (quad: string): string =>
  `vec2u((${quad}) & ${2 ** textureShift - 1}u, (${quad}) >> ${textureShift}u)`

/** Values `4 · quad` to `4 · quad + 3` of the tensor that is copied to the texture `source`. */
export const textureQuad = (source: string, quad: string): string =>
  `bitcast<vec4f>(textureLoad(${source}, ${texelOf(quad)}))`

export interface Sharing {
  /** Fetches `count` values of `source` as `name`, from its value `4 · quad`. */
  readonly fetchRun: (name: string, source: string, quad: string, count: number) => string
  /** Value `at` of what was fetched as `name`. */
  readonly fetched: (name: string, at: number) => string
  readonly fromLane: (value: string, lane: number) => string
  /** Combines the variable `name` over all the lanes. The order is not fixed. */
  readonly acrossLanes: (name: string, combine: (a: string, b: string) => string) => string
}

/** Every lane must run each of these. Lavapipe shuffles eight lanes in one instruction, and more of them in a loop. */
export const sharing = (lanes: number): Sharing => {
  const run = textureRun(lanes)
  const shuffles = lanes === 8
  const fromLane: Sharing["fromLane"] = (value, lane) =>
    `${shuffles ? "subgroupShuffle" : "subgroupBroadcast"}(${value}, ${lane}u)`
  const halves = (name: string, combine: (a: string, b: string) => string, first: number, count: number): string =>
    count === 1
      ? fromLane(name, first)
      : combine(halves(name, combine, first, count / 2), halves(name, combine, first + count / 2, count / 2))
  return {
    fetchRun: (name, source, quad, count) =>
      unroll(count / run, (i) => `let ${name}_${i} = ${textureQuad(source, `${quad} + ${i * lanes}u + lane`)};`),
    fetched: (name, at) => fromLane(`${name}_${Math.floor(at / run)}[${at % 4}]`, Math.floor((at % run) / 4)),
    fromLane,
    acrossLanes: (name, combine) =>
      shuffles
        ? unroll(3, (bit) => `${name} = ${combine(name, `subgroupShuffleXor(${name}, ${2 ** bit}u)`)};`)
        : `${name} = ${halves(name, combine, 0, lanes)};`
  }
}
