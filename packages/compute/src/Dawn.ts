import { type ComputeError, type DeviceInfo, Gpu, InputError, type KernelVariants } from "@effect-grpo/core"
import { Config, Effect, Layer, Predicate, Record } from "effect"
import { environmentPins } from "./calibration/pins.ts"
import { open } from "./device/open.ts"

/** How the device is opened. */
export interface Options {
  /** Variants to use without timing them, as `run.json` names them. They take precedence over `EFFECT_GRPO_VARIANTS`. */
  readonly variants?: Partial<KernelVariants> | undefined
  /** `gpu` takes the kernels that are shaped for a GPU on any device, to test them. `EFFECT_GRPO_KERNELS` by default. */
  readonly kernels?: "gpu" | undefined
}

const environmentKernels: Effect.Effect<Options["kernels"], InputError> = Effect.gen(function* () {
  const name = yield* Effect.orElseSucceed(Config.String("EFFECT_GRPO_KERNELS"), () => "")
  if (name === "" || name === "gpu") return name || undefined
  return yield* new InputError({
    message: `EFFECT_GRPO_KERNELS is "${name}".`,
    remedy: "Set it to gpu, or leave it unset for the kernels that suit the device."
  })
})

const announce = ({ driver, name, software }: DeviceInfo): Effect.Effect<void> =>
  software
    ? Effect.logWarning(`No GPU found. Running on the CPU with a software driver (${driver}), which is slow.`)
    : Effect.logInfo(`Running on ${name} (${driver}).`)

/** `layer`, with options. */
export const layerWith = ({ kernels, variants = {} }: Options): Layer.Layer<Gpu, ComputeError | InputError> =>
  Layer.effect(
    Gpu,
    Effect.gen(function* () {
      const pins = {
        ...(yield* environmentPins),
        ...Record.filter<string, string | undefined>(variants, Predicate.isNotUndefined)
      }
      const gpu = yield* open({ pins, kernels: kernels ?? (yield* environmentKernels) })
      yield* announce(gpu.info)
      return gpu
    })
  )

/**
 * The fastest device that Dawn can reach. A real GPU always wins, and a software driver is announced. The first time
 * that a device opens, its kernel variants are timed, and the choice is cached.
 */
export const layer: Layer.Layer<Gpu, ComputeError | InputError> = layerWith({})
