import { type ComputeError, type DeviceInfo, Gpu, InputError, type KernelVariants } from "@effect-grpo/core"
import { Config, Effect, Layer, Predicate, Record } from "effect"
import { environmentPins } from "./calibration/pins.ts"
import { adapterNames } from "./device/adapter.ts"
import { type Choice, chooseDevice } from "./device/choose.ts"
import { isSoftware } from "./device/names.ts"
import { open } from "./device/open.ts"

/** How the device is opened. */
export interface Options {
  /** `gpu`, `cpu`, an index among `devices`, or part of a name. By default, a GPU if there is one and else the CPU. */
  readonly device?: number | string | undefined
  /** Variants to use without timing them, as `run.json` names them. They take precedence over `EFFECT_GRPO_VARIANTS`. */
  readonly variants?: Partial<KernelVariants> | undefined
  /** `gpu` takes the kernels that are shaped for a GPU on any device, to test them. `EFFECT_GRPO_KERNELS` by default. */
  readonly kernels?: "gpu" | undefined
}

/** A device that Dawn can reach. */
export interface ListedDevice {
  readonly index: number
  /** As its driver spells it. */
  readonly name: string
  readonly software: boolean
  /** `layerWith` opens this one, given the same options. */
  readonly chosen: boolean
}

const environmentKernels: Effect.Effect<Options["kernels"], InputError> = Effect.gen(function* () {
  const name = yield* Effect.orElseSucceed(Config.String("EFFECT_GRPO_KERNELS"), () => "")
  if (name === "" || name === "gpu") return name || undefined
  return yield* new InputError({
    message: `EFFECT_GRPO_KERNELS is "${name}".`,
    remedy: "Set it to gpu, or leave it unset for the kernels that suit the device."
  })
})

const choose = Effect.fnUntraced(function* ({
  device,
  kernels
}: Options): Effect.fn.Return<Choice, ComputeError | InputError> {
  return yield* chooseDevice({ kernels: kernels ?? (yield* environmentKernels) }, device)
})

const announce = ({ driver, name, software }: DeviceInfo, { device }: Options, choice: Choice): Effect.Effect<void> => {
  if (!software) return Effect.logInfo(`Running on ${name} (${driver}).`)
  const running = `Running on the CPU with a software driver (${driver})`
  if (device === "cpu") return Effect.logInfo(`${running}.`)
  const isAlone = choice.index === 0 && choice.missingDriver === undefined
  return Effect.logWarning(`${isAlone ? "No GPU found. " : ""}${running}, which is slow.`)
}

/** `layer`, with options. */
export const layerWith = (options: Options): Layer.Layer<Gpu, ComputeError | InputError> =>
  Layer.effect(
    Gpu,
    Effect.gen(function* () {
      const pins = {
        ...(yield* environmentPins),
        ...Record.filter<string, string | undefined>(options.variants ?? {}, Predicate.isNotUndefined)
      }
      const choice = yield* choose(options)
      const { missingDriver, request } = choice
      if (missingDriver) yield* Effect.logWarning(`${missingDriver.message} ${missingDriver.remedy}`)
      const gpu = yield* open({ ...request, pins })
      yield* announce(gpu.info, options, choice)
      return gpu
    })
  )

/**
 * The fastest device that Dawn can reach. A real GPU always wins, and a software driver is announced. The first time
 * that a device opens, its kernel variants are timed, and the choice is cached.
 */
export const layer: Layer.Layer<Gpu, ComputeError | InputError> = layerWith({})

/** The devices, GPUs first, without opening any. It fails as `layerWith` would for a `device` that cannot be had. */
export const devices = Effect.fn("Dawn.devices")(function* (
  options: Options = {}
): Effect.fn.Return<ReadonlyArray<ListedDevice>, ComputeError | InputError> {
  const choice = yield* choose(options)
  const names = yield* adapterNames({ kernels: choice.request.kernels })
  return names.map((name, index) => ({ index, name, software: isSoftware(name), chosen: index === choice.index }))
})
