import { type ComputeError, Gpu } from "@effect-grpo/core"
import { Effect, Layer } from "effect"
import { open } from "./device/open.ts"

/** The fastest device that Dawn can reach. A real GPU always wins, and a software driver is announced. */
export const layer: Layer.Layer<Gpu, ComputeError> = Layer.effect(
  Gpu,
  Effect.tap(open(), ({ info }) =>
    info.software
      ? Effect.logWarning(`No GPU found. Running on the CPU with a software driver (${info.driver}), which is slow.`)
      : Effect.logInfo(`Running on ${info.name} (${info.driver}).`)
  )
)
