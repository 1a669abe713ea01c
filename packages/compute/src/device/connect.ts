/** Asks an adapter for a device with the limits that the kernels need. */
import type { ComputeError } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import { type AdapterRequest, findAdapter, noDevice } from "./adapter.ts"
import { Device } from "./Device.ts"
import { featureNames, featuresOf, matrixWorkgroupBytes } from "./features.ts"
import type { Limits } from "./plan.ts"
import type { Tuning } from "./tuning.ts"

export interface Connection {
  readonly info: GPUAdapterInfo
  /** Each result has its own buffers and compiled kernels, which last until the scope closes. */
  readonly deviceWith: (tuning: Tuning, limits?: Partial<Limits>) => Device
}

/** Attention's backward pass has one more than WebGPU guarantees. */
const mostBindings = 9

export const connect = Effect.fnUntraced(function* (
  request: AdapterRequest = {}
): Effect.fn.Return<Connection, ComputeError, Scope.Scope> {
  const adapter = yield* findAdapter(request)
  const { maxBufferSize, maxStorageBufferBindingSize, maxTextureDimension2D, minStorageBufferOffsetAlignment } =
    adapter.limits
  const { maxStorageBuffersPerShaderStage } = adapter.limits
  if (maxStorageBuffersPerShaderStage < mostBindings) {
    return yield* noDevice(
      `"${adapter.info.device}" gives a kernel fewer than the ${mostBindings} buffers that it needs.`
    )
  }
  const features = featuresOf(adapter)
  const requiredLimits = {
    maxBufferSize,
    maxStorageBufferBindingSize,
    maxTextureDimension2D,
    minStorageBufferOffsetAlignment,
    maxStorageBuffersPerShaderStage,
    ...(features.matrices && { maxComputeWorkgroupStorageSize: matrixWorkgroupBytes })
  }
  const requiredFeatures = ["timestamp-query", ...featureNames(features)].filter((feature) =>
    adapter.features.has(feature)
  ) as Array<GPUFeatureName>
  const handle = yield* Effect.acquireRelease(
    Effect.tryPromise({
      try: () => adapter.requestDevice({ requiredFeatures, requiredLimits }),
      catch: (error) => noDevice(`The WebGPU device would not open: ${String(error).split("\n")[0]}`)
    }),
    (handle) => Effect.sync(() => handle.destroy())
  )

  const limits = {
    // Kernels rely on this bound: see `nearIndex`.
    bindingBytes: Math.min(maxStorageBufferBindingSize, 2 ** 30),
    bufferBytes: maxBufferSize,
    offsetAlignment: minStorageBufferOffsetAlignment,
    textureSide: Math.min(maxTextureDimension2D, 8192),
    groupsPerDimension: handle.limits.maxComputeWorkgroupsPerDimension
  }
  const { info } = adapter
  return {
    info,
    deviceWith: (tuning, lowered) =>
      new Device(
        handle,
        { ...limits, submissionWork: tuning.submissionWork, ...lowered },
        !tuning.usesTextures || tuning.lanes <= features.subgroupLanes ? tuning : { ...tuning, usesTextures: false },
        features,
        info.isFallbackAdapter
      )
  }
})
