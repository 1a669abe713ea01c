/** What a child uses to load the model and measure its work. */
import { currentDevice, whyNotMixed } from "@effect-grpo/compute/internal"
import { type ComputeError, type DeviceInfo, Gpu, type Learner, type Policy, type Precision } from "@effect-grpo/core"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { Effect, Layer } from "effect"
import { loraRank } from "./shapes.ts"

export interface Usage {
  /** Positions taken through the decoder, by pass. */
  readonly positions: Readonly<Record<string, number>>
  readonly busySeconds: number
  /** The process's peak RSS, loading included. */
  readonly peakBytes: number
}

export type KernelSeconds = Readonly<Record<string, number>>

/** The device, and the precisions that it can compute in. */
export const precisions: Effect.Effect<
  { readonly device: DeviceInfo; readonly possible: ReadonlyArray<Precision> },
  ComputeError,
  Gpu
> = Effect.gen(function* () {
  return {
    device: (yield* Gpu).info,
    possible: whyNotMixed(yield* currentDevice) ? ["f32"] : ["f32", "mixed"]
  }
})

export const modelLayer = (
  folder: string,
  precision?: Model.Options["precision"],
  quantize?: Model.Options["quantize"]
): Layer.Layer<Learner | Policy, Model.LoadError, Gpu> =>
  Model.layer({ lora: { r: loraRank }, precision, quantize }).pipe(Layer.provide(Hub.layer(folder)))

export const metered = Effect.fnUntraced(function* <A, E, R>(
  work: Effect.Effect<A, E, R>
): Effect.fn.Return<A & Usage, E | ComputeError, R | Gpu> {
  const { meter } = yield* currentDevice
  meter.reset()
  const result = yield* work
  const peakBytes = 1024 * process.resourceUsage().maxRSS
  return { ...result, positions: Object.fromEntries(meter.counts), busySeconds: meter.busySeconds, peakBytes }
})

export const profiled = Effect.fnUntraced(function* <E, R>(
  work: Effect.Effect<unknown, E, R>
): Effect.fn.Return<KernelSeconds, E | ComputeError, R | Gpu> {
  const [, kernels] = yield* (yield* currentDevice).profile(work)
  return Object.fromEntries(kernels)
})
