/** Runs one variant's trial on a device. */
import type { Device } from "../device/Device.ts"
import { timePasses } from "../timing.ts"
import type { Entrant } from "./contest.ts"
import type { Pass, Sizes, Trial } from "./trials.ts"

/** Long enough to hide the wait for a submission. */
const sampleMilliseconds = 10
const mostRepeats = 100

/** `device` has the variant's tuning. */
export const entrant = (name: string, device: Device, trial: Trial, sizes: Sizes): Entrant => {
  let prepared: Pass | undefined
  let repeats: number | undefined
  const pass: Pass = (arena) => (prepared ??= trial.prepare(device.arena(), sizes))(arena)
  return {
    name,
    warmUp: device.run(async (arena) => {
      const results: Array<Float32Array> = []
      for (const tensor of pass(arena)) results.push(await device.read(tensor))
      return results
    }),
    time: device.run(async () => {
      if (repeats === undefined) {
        const once = await timePasses(device, pass, 1)
        repeats = Math.min(mostRepeats, Math.ceil(sampleMilliseconds / once))
        if (repeats === 1) return once
      }
      return (await timePasses(device, pass, repeats)) / repeats
    })
  }
}
