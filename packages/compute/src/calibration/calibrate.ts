/** Settles each operation's variant: a pin, else the only one, else the cached verdict, else a new one. */
import type { ComputeError, InputError, KernelVariants } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import type { Device } from "../device/Device.ts"
import type { Tuning } from "../device/tuning.ts"
import { cached } from "./cache.ts"
import { type DeviceKind, type Operation, tuningWith } from "./candidates.ts"
import { contest, type Verdict } from "./contest.ts"
import { entrant } from "./entrant.ts"
import { checkPins, type Pins } from "./pins.ts"
import { type Sizes, trials } from "./trials.ts"

/** Raise this when a change to a kernel or a trial could change a verdict. A change to a tile needs no more. */
const version = 2

export interface Calibration {
  readonly kind: DeviceKind
  readonly sizes: Sizes
  /** Tells one device, driver and vector width from another, as JSON. */
  readonly identity: unknown
  readonly folder: string
  /** Opens the device once more, so that trials leave no memory behind, and a variant that loses it does no harm. */
  readonly scratch: Effect.Effect<(tuning: Tuning) => Device, ComputeError, Scope.Scope>
}

const measure = Effect.fnUntraced(function* (
  { scratch, sizes }: Calibration,
  operation: Operation,
  tunings: ReadonlyArray<readonly [string, Tuning]>
): Effect.fn.Return<Verdict, ComputeError, Scope.Scope> {
  const [deviceWith, trial] = [yield* scratch, trials[operation]]
  const entrants = tunings.map(([name, tuning]) => entrant(name, deviceWith(tuning), trial, sizes))
  const verdict = yield* contest(entrants, trial.tolerance)
  for (const [name, reason] of Object.entries(verdict.leftOut)) {
    yield* Effect.logWarning(`The ${operation} variant "${name}" failed its trial. ${reason}`)
  }
  return verdict
}, Effect.scoped)

/** What the trials see of a tuning. */
const shapes = (tuning: Tuning, { attention, matmul }: Sizes): unknown => ({
  matmul: [tuning.matmul(matmul.rows, matmul.outputs), tuning.stages],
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
  return cached({ folder, label: operation, key, names }, measure(calibration, operation, tunings))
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
