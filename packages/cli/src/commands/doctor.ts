import { Dawn, Diagnostics, SoftwareDriver } from "@effect-grpo/compute"
import { Container } from "@effect-grpo/container"
import { Gpu } from "@effect-grpo/core"
import { Effect } from "effect"
import { Command } from "effect/cli"
import { compute, toggle } from "../flags.ts"
import { print } from "../output.ts"

const row = (name: string, value: string): Effect.Effect<void> => print(`${name.padEnd(11)}${value}`)
const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`

const list = Effect.fnUntraced(function* (options: Dawn.Options) {
  for (const { chosen, index, name } of yield* Dawn.devices(options))
    yield* row(index === 0 ? "Devices" : "", `${index}  ${name}${chosen ? "  (in use)" : ""}`)
})

const check = Effect.gen(function* () {
  const { driver, kernels, maxBindingBytes, maxBufferBytes, name, software, variants } = (yield* Gpu).info
  yield* row("Device", `${name}${software ? " (software, on the CPU)" : ""}`)
  yield* row("Driver", driver)
  yield* row("Limits", `${mebibytes(maxBindingBytes)} a binding, ${mebibytes(maxBufferBytes)} a buffer`)
  // As `EFFECT_GRPO_VARIANTS` takes them.
  const pins = Object.entries(variants).map(([operation, variant]) => `${operation}=${variant}`)
  yield* row("Variants", pins.join(","))
  yield* Diagnostics.selfTest
  yield* row("Self-test", `passed, with the ${kernels} kernels`)
  yield* row("Matmul", `${Math.round((yield* Diagnostics.matmulRate) / 1e9)} GFLOP/s`)
})

/** Only `--image` needs an engine, so a fault here is a notice. */
const engine = Effect.matchEffect(Container.findEngine(), {
  onSuccess: ({ command, version }) => row("Containers", `${command} ${version}`),
  onFailure: ({ message, remedy }) => Effect.andThen(row("Containers", `not available. ${message}`), row("", remedy))
})

export const doctor = Command.make(
  "doctor",
  {
    install: toggle("install-driver", "First install the software driver, for a machine without a GPU"),
    device: compute.device
  },
  Effect.fnUntraced(function* ({ device, install }) {
    if (install) yield* SoftwareDriver.install
    yield* Effect.all([
      row("Node", process.versions.node),
      engine,
      list({ device }),
      Effect.provide(check, Dawn.layerWith({ device }))
    ])
  })
).pipe(
  Command.withDescription(
    "Check the container engine, list the devices, and check one: its limits, a self-test and its speed"
  )
)
