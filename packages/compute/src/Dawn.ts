import { type ComputeError, type DeviceInfo, Gpu, type InputError, type KernelVariants } from "@effect-grpo/core"
import { Effect, Layer, Predicate, Record } from "effect"
import { environmentPins } from "./calibration/pins.ts"
import { open } from "./device/open.ts"

/** How the device is opened. */
export interface Options {
  /** Variants to use without timing them, as `run.json` names them. They take precedence over `EFFECT_GRPO_VARIANTS`. */
  readonly variants?: Partial<KernelVariants> | undefined
}

const announce = ({ driver, name, software }: DeviceInfo): Effect.Effect<void> =>
  software
    ? Effect.logWarning(`No GPU found. Running on the CPU with a software driver (${driver}), which is slow.`)
    : Effect.logInfo(`Running on ${name} (${driver}).`)

/** `layer`, with options. */
export const layerWith = ({ variants = {} }: Options): Layer.Layer<Gpu, ComputeError | InputError> =>
  Layer.effect(
    Gpu,
    Effect.gen(function* () {
      const pins = {
        ...(yield* environmentPins),
        ...Record.filter<string, string | undefined>(variants, Predicate.isNotUndefined)
      }
      const gpu = yield* open({ pins })
      yield* announce(gpu.info)
      return gpu
    })
  )

/**
 * The fastest device that Dawn can reach. A real GPU always wins, and a software driver is announced. The first time
 * that a device opens, its kernel variants are timed, and the choice is cached.
 */
export const layer: Layer.Layer<Gpu, ComputeError | InputError> = layerWith({})
