import { Context } from "effect"

/** The variant that runs each operation. Those of `attention` and `delta` round differently, so a result depends on them. */
export interface KernelVariants {
  readonly matmul: string
  readonly attention: string
  /** The gated delta rule. */
  readonly delta: string
}

/** `mixed` multiplies f16 inputs on a GPU's matrix units, and sums in f32. */
export type Precision = "f32" | "mixed"

/** A device, as `doctor` and `run.json` describe it. */
export interface DeviceInfo {
  readonly name: string
  readonly driver: string
  /** A software driver runs the kernels on the CPU. */
  readonly software: boolean
  /** The kind of device that the kernels are shaped for. */
  readonly kernels: string
  readonly variants: KernelVariants
  /** The largest buffer that one kernel can address, in bytes. */
  readonly maxBindingBytes: number
  readonly maxBufferBytes: number
}

/** The device that runs the kernels. */
export class Gpu extends Context.Service<
  Gpu,
  {
    readonly info: DeviceInfo
    /** Only `effect-grpo/compute` can read this. */
    readonly handle: unknown
  }
>()("effect-grpo/Gpu") {}
