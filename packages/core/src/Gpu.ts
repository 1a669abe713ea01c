import { Context } from "effect"

export interface DeviceInfo {
  readonly name: string
  readonly driver: string
  /** A software driver runs the kernels on the CPU. */
  readonly software: boolean
  /** The family of kernels in use. */
  readonly kernels: string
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
