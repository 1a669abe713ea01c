/** Runs one variant's trial on a device. */
import { ComputeError, type Precision } from "@effect-grpo/core"
import type { Arena, Device } from "../device/Device.ts"
import { timePasses } from "../timing.ts"
import type { Candidate } from "./autotune.ts"
import { matches } from "./references.ts"
import type { Problem, Sizes, Trial } from "./trials.ts"

/** Long enough to hide the wait for a submission. */
const sampleMilliseconds = 10
const mostRepeats = 100
/** From float64, as a share of the largest value that is checked. A trial may allow more. */
const leastTolerance = 1e-3

/** `device` has the variant's tuning. */
export const runTrial = (
  name: string,
  device: Device,
  trial: Trial,
  sizes: Sizes,
  precision?: Precision
): Candidate => {
  let prepared: Problem | undefined
  let repeats: number | undefined
  const problem = (): Problem => (prepared ??= trial.prepare(device.arena(), sizes))
  const pass = (arena: Arena): ReturnType<Problem["pass"]> => problem().pass(arena)
  return {
    name,
    warmUp: device.run(async (arena) => {
      const results: Array<Float32Array> = []
      for (const tensor of pass(arena)) results.push(await device.read(tensor))
      const tolerance = Math.max(leastTolerance, trial.tolerance)
      if (
        problem()
          .expected()
          .every((expected, at) => matches(results[at]!, expected, tolerance))
      )
        return results
      throw new ComputeError({
        reason: "Internal",
        message: "Its result differs from the one computed on the host.",
        remedy: "Update the GPU's driver."
      })
    }, precision),
    time: device.run(async () => {
      if (repeats === undefined) {
        const once = await timePasses(device, pass, 1)
        repeats = Math.min(mostRepeats, Math.ceil(sampleMilliseconds / once))
        if (repeats === 1) return once
      }
      return (await timePasses(device, pass, repeats)) / repeats
    }, precision)
  }
}
