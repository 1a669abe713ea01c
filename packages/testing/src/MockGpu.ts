import { type DeviceInfo, Gpu } from "@effect-grpo/core"
import { Layer } from "effect"

const mockDevice: DeviceInfo = {
  name: "mock",
  driver: "none",
  software: true,
  kernels: "none",
  variants: { matmul: "none", attention: "none", delta: "none" },
  maxBindingBytes: 2 ** 27,
  maxBufferBytes: 2 ** 28
}

/** A device that only describes itself. Whatever tries to compute on it fails as it would on a machine with none. */
export const layer = (info: Partial<DeviceInfo> = {}): Layer.Layer<Gpu> =>
  Layer.succeed(Gpu, { info: { ...mockDevice, ...info }, handle: undefined })
