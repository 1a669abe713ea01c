import { type ComputeError, Gpu } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import type { Kernel } from "../Kernel.ts"
import { findAdapter, noDevice } from "./adapter.ts"
import { Device } from "./Device.ts"
import type { Limits } from "./plan.ts"
import { gpu, software, softwareWide, type Tuning } from "./tuning.ts"

/** Tests lower the limits to reach the splitting code, and run every tuning on whichever device they have. */
export interface Overrides {
  readonly limits?: Partial<Limits>
  readonly tuning?: Tuning
}

/** Attention's backward pass has one more than WebGPU guarantees. */
const mostBindings = 9

const loopLength = 70_000

/** Older Mesa ends a shader's loops after 65,535 iterations without a word, which would corrupt every long sum. */
const longLoop: Kernel = {
  name: "long loop",
  lanes: 1,
  params: { count: "u32" },
  bindings: { total: "write f32" },
  main: /* wgsl */ `
    var sum = 0.0;
    for (var i = 0u; i < p.count; i++) { sum += 1.0; }
    total[0] = sum;`
}

const checkLoops = (device: Device, name: string): Effect.Effect<void, ComputeError> =>
  device.run(async (arena) => {
    const total = arena.empty(1, 1)
    device.dispatch(longLoop, { split: { total }, params: { count: loopLength }, groups: () => 1 })
    const [count] = await device.read(total)
    if (count !== loopLength) throw noDevice(`The driver "${name}" is too old: it ends long loops early.`)
  })

export const open = Effect.fnUntraced(function* (
  overrides: Overrides = {}
): Effect.fn.Return<Gpu["Service"], ComputeError, Scope.Scope> {
  const adapter = yield* findAdapter
  const { maxBufferSize, maxStorageBufferBindingSize, maxTextureDimension2D, minStorageBufferOffsetAlignment } =
    adapter.limits
  const { maxStorageBuffersPerShaderStage } = adapter.limits
  if (maxStorageBuffersPerShaderStage < mostBindings) {
    return yield* noDevice(
      `"${adapter.info.device}" gives a kernel fewer than the ${mostBindings} buffers that it needs.`
    )
  }
  const requiredLimits = {
    maxBufferSize,
    maxStorageBufferBindingSize,
    maxTextureDimension2D,
    minStorageBufferOffsetAlignment,
    maxStorageBuffersPerShaderStage
  }
  const requiredFeatures = (["timestamp-query"] as const).filter((feature) => adapter.features.has(feature))
  const handle = yield* Effect.acquireRelease(
    Effect.tryPromise({
      try: () => adapter.requestDevice({ requiredFeatures, requiredLimits }),
      catch: (error) => noDevice(`The WebGPU device would not open: ${String(error).split("\n")[0]}`)
    }),
    (handle) => Effect.sync(() => handle.destroy())
  )

  const { description, device: name, isFallbackAdapter, subgroupMinSize = 0 } = adapter.info
  const tuning = overrides.tuning ?? (isFallbackAdapter ? (subgroupMinSize >= 16 ? softwareWide : software) : gpu)
  const limits: Limits = {
    // Kernels rely on this bound: see `nearIndex`.
    bindingBytes: Math.min(maxStorageBufferBindingSize, 2 ** 30),
    bufferBytes: maxBufferSize,
    offsetAlignment: minStorageBufferOffsetAlignment,
    textureSide: Math.min(maxTextureDimension2D, 8192),
    groupsPerDimension: handle.limits.maxComputeWorkgroupsPerDimension,
    submissionWork: tuning.submissionWork,
    ...overrides.limits
  }
  const device = new Device(handle, limits, tuning, isFallbackAdapter)
  if (isFallbackAdapter) yield* checkLoops(device, description)
  return {
    info: {
      name,
      driver: description,
      software: isFallbackAdapter,
      kernels: tuning.name,
      maxBindingBytes: limits.bindingBytes,
      maxBufferBytes: limits.bufferBytes
    },
    handle: device
  }
})

/** The device behind the `Gpu` service. */
export const currentDevice: Effect.Effect<Device, ComputeError, Gpu> = Gpu.use(({ handle, info }) =>
  handle instanceof Device ? Effect.succeed(handle) : Effect.fail(noDevice(`"${info.name}" cannot run kernels.`))
)
