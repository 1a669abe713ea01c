/** Exits with 0 when WebGPU has a device that can run the kernels. */
import { Effect, Layer } from "effect"
import { Dawn } from "../packages/compute/src/index.ts"

await Effect.runPromise(Effect.scoped(Layer.build(Dawn.layer)))
