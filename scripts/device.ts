/** Exits with 0 when WebGPU has a device that can run the kernels. */
import { Effect, Layer } from "effect"
import { Dawn } from "../packages/compute/src/index.ts"

// A bad pin is for the command to report, and no reason to install a driver.
await Effect.runPromise(Effect.catchTag(Effect.scoped(Layer.build(Dawn.layer)), "InputError", () => Effect.void))
