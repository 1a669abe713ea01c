/** Settles each operation's variant: a pin, else the only one, else the cached choice, else a new one. */
import { ComputeError, type InputError, type KernelVariants, type Precision } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import type { Device } from "../device/Device.ts"
import type { Tuning } from "../device/tuning.ts"
import { cached } from "./cache.ts"
import { type DeviceKind, type Operation, tuningWith } from "./candidates.ts"
import { autotune, type Candidate, type Autotuned } from "./autotune.ts"
import { runTrial } from "./runTrial.ts"
import { checkPins, type Pins } from "./pins.ts"
import { precisionTrial, type Sizes, trials } from "./trials.ts"

/** Raise this when a change to a kernel or a trial could change a choice. A change to a tile needs no more. */
const version = 3

export interface Calibration {
  readonly kind: DeviceKind
  readonly sizes: Sizes
  /** Tells one device, driver and vector width from another, as JSON. */
  readonly identity: unknown
  readonly folder: string
  /** Opens the device once more, so that trials leave no memory behind, and a variant that loses it does no harm. */
  readonly scratch: Effect.Effect<(tuning: Tuning) => Device, ComputeError, Scope.Scope>
}

/** `kind` names the candidates in messages. If none passes, that is an error, and so is never cached. */
const measure = Effect.fnUntraced(function* (
  { scratch }: Calibration,
  kind: string,
  tolerance: number,
  candidatesOn: (deviceWith: (tuning: Tuning) => Device) => ReadonlyArray<Candidate>
): Effect.fn.Return<Autotuned, ComputeError, Scope.Scope> {
  const choice = yield* autotune(candidatesOn(yield* scratch), tolerance)
  const { leftOut, variant } = choice
  if (variant in leftOut) {
    return yield* new ComputeError({
      reason: "Internal",
      message: `No ${kind} works on this device. "${variant}" failed its trial. ${leftOut[variant]}`,
      remedy: "Update the GPU's driver, or choose another device with --device."
    })
  }
  for (const [name, reason] of Object.entries(leftOut)) {
    yield* Effect.logWarning(`The ${kind} "${name}" failed its trial. ${reason}`)
  }
  return choice
}, Effect.scoped)

/** What the trials see of a tuning. */
const shapes = (tuning: Tuning, { attention, matmul }: Sizes): unknown => ({
  matmul: [tuning.matmul(matmul.rows, matmul.outputs), tuning.usesTextures],
  attention: [tuning.attentionFamily, tuning.attention(attention.heads.size)],
  delta: [tuning.deltaFamily, tuning.narrowLanes]
})

const settle = (calibration: Calibration, operation: Operation): Effect.Effect<string, ComputeError> => {
  const { folder, identity, kind, sizes } = calibration
  const names = Object.keys(kind.candidates[operation])
  if (names.length === 1) return Effect.succeed(names[0]!)
  const tunings = names.map((name) => [name, tuningWith(kind, { [operation]: name })] as const)
  const candidates = tunings.map(([name, tuning]) => [name, shapes(tuning, sizes)])
  const key = { version, device: identity, sizes: sizes[operation], candidates }
  const trial = trials[operation]
  return cached(
    { folder, label: operation, key, names },
    measure(calibration, `${operation} variant`, trial.tolerance, (deviceWith) =>
      tunings.map(([name, tuning]) => runTrial(name, deviceWith(tuning), trial, sizes))
    )
  )
}

/** `mixed` if, with this tuning, it agrees with `f32` and is clearly faster. */
export const fastestPrecision = (calibration: Calibration, tuning: Tuning): Effect.Effect<Precision, ComputeError> => {
  const { folder, identity, sizes } = calibration
  const names = ["f32", "mixed"] as const
  return cached(
    { folder, label: "precision", key: { version, device: identity, sizes, tuning: shapes(tuning, sizes) }, names },
    measure(calibration, "precision", precisionTrial.tolerance, (deviceWith) =>
      names.map((name) => runTrial(name, deviceWith(tuning), precisionTrial, sizes, name))
    )
  ).pipe(Effect.map((name) => name as Precision))
}

export const calibrate = Effect.fnUntraced(function* (
  calibration: Calibration,
  pins: Pins
): Effect.fn.Return<KernelVariants, ComputeError | InputError> {
  const pinned = yield* checkPins(calibration.kind, pins)
  return {
    matmul: pinned.matmul ?? (yield* settle(calibration, "matmul")),
    attention: pinned.attention ?? (yield* settle(calibration, "attention")),
    delta: pinned.delta ?? (yield* settle(calibration, "delta"))
  }
})
