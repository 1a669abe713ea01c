import type { DeviceInfo } from "@effect-grpo/core"

export const mockDevice: DeviceInfo = {
  name: "mock",
  driver: "none",
  software: true,
  kernels: "none",
  variants: { matmul: "none", attention: "none", delta: "none" },
  maxBindingBytes: 2 ** 27,
  maxBufferBytes: 2 ** 28
}
