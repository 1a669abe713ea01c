import { Dawn, Diagnostics } from "@effect-grpo/compute"
import { Gpu } from "@effect-grpo/core"
import { Effect } from "effect"
import { Command } from "effect/cli"
import { print } from "../output.ts"

const row = (name: string, value: string): Effect.Effect<void> => print(`${name.padEnd(11)}${value}`)
const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`

export const doctor = Command.make(
  "doctor",
  {},
  Effect.fnUntraced(function* () {
    const { driver, kernels, maxBindingBytes, maxBufferBytes, name, software } = (yield* Gpu).info
    yield* row("Node", process.versions.node)
    yield* row("Device", `${name}${software ? " (software, on the CPU)" : ""}`)
    yield* row("Driver", driver)
    yield* row("Limits", `${mebibytes(maxBindingBytes)} a binding, ${mebibytes(maxBufferBytes)} a buffer`)
    yield* Diagnostics.selfTest
    yield* row("Self-test", `passed, with the ${kernels} kernels`)
    yield* row("Matmul", `${Math.round((yield* Diagnostics.matmulRate) / 1e9)} GFLOP/s`)
  }, Effect.provide(Dawn.layer))
).pipe(Command.withDescription("Check the device: its limits, a self-test of the kernels and their speed"))
