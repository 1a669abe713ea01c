/** The variants that a user asks for by name. */
import { InputError, type KernelVariants } from "@effect-grpo/core"
import { Config, Effect } from "effect"
import { type DeviceKind, operations } from "./candidates.ts"

/** By operation, and not yet checked. */
export type Pins = Readonly<Record<string, string | undefined>>

const variable = "EFFECT_GRPO_VARIANTS"

export const environmentPins: Effect.Effect<Pins, InputError> = Effect.gen(function* () {
  const text = yield* Effect.orElseSucceed(Config.String(variable), () => "")
  const pins: Array<readonly [string, string]> = []
  for (const item of text.split(",").filter((item) => item.trim() !== "")) {
    const [operation, name, ...more] = item.split("=").map((part) => part.trim())
    if (!operation || !name || more.length > 0) {
      return yield* new InputError({
        message: `${variable} holds "${item.trim()}", which is not OPERATION=VARIANT.`,
        remedy: `Write it like ${variable}=attention=registers,delta=registers. The operations are ${operations.join(", ")}.`
      })
    }
    pins.push([operation, name])
  }
  return Object.fromEntries(pins)
})

export const checkPins = Effect.fnUntraced(function* (
  { candidates, tuning }: DeviceKind,
  pins: Pins
): Effect.fn.Return<Partial<KernelVariants>, InputError> {
  const remedy = (names: ReadonlyArray<string>): string =>
    `In ${variable} or the \`variants\` option, choose one of: ${names.join(", ")}.`
  const checked: Record<string, string> = {}
  for (const [key, name] of Object.entries(pins)) {
    if (name === undefined) continue
    const operation = operations.find((operation) => operation === key)
    if (operation === undefined) {
      return yield* new InputError({
        message: `"${key}" is not an operation with variants.`,
        remedy: remedy(operations)
      })
    }
    const names = Object.keys(candidates[operation])
    if (!names.includes(name)) {
      return yield* new InputError({
        message: `This device's kernels (${tuning.name}) have no ${operation} variant "${name}".`,
        remedy: remedy(names)
      })
    }
    checked[operation] = name
  }
  return checked
})
