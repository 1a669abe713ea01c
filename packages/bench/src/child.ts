/** Runs the job that is named, on the JSON of stdin, and prints its result as JSON. */
import { Dawn } from "@effect-grpo/compute"
import { Gpu } from "@effect-grpo/core"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Console, Effect, Logger, References } from "effect"
import { json } from "node:stream/consumers"
import { bfclEvaluate, bfclPrompts, bfclTrain } from "./bfcl/ours.ts"
import { writeCheckpoint } from "./checkpoint.ts"
import { readData } from "./data/read.ts"
import { startTasks } from "./data/startTasks.ts"
import { timeProducts } from "./gpu/products.ts"
import { profileThroughput, timeThroughput } from "./gpu/throughput.ts"
import { precisions } from "./measure.ts"
import { writeHubCheckpoint } from "./memory/hubCheckpoint.ts"
import { measureMemory } from "./memory/ours.ts"
import { profilePass, timePass } from "./pass/ours.ts"
import { writeLanguageModel } from "./pooledCheckpoint.ts"
import { trainDemo } from "./scaling/trainDemo.ts"
import { profileStep, timeStep, timeSteps } from "./step/ours.ts"

const jobs = {
  device: () => Gpu.useSync(({ info }) => info),
  precisions: () => precisions,
  writeCheckpoint,
  writeHubCheckpoint,
  writeLanguageModel,
  measureMemory,
  timeStep,
  timeSteps,
  profileStep,
  timePass,
  profilePass,
  timeProducts,
  timeThroughput,
  profileThroughput,
  trainDemo,
  readData,
  startTasks,
  bfclPrompts,
  bfclTrain,
  bfclEvaluate
}
export type Jobs = typeof jobs

const job = jobs[process.argv[2] as keyof Jobs] as (input: unknown) => Effect.Effect<unknown, Error, Gpu>

Effect.promise(() => json(process.stdin)).pipe(
  Effect.flatMap(job),
  Effect.flatMap((result) => Console.log(JSON.stringify(result))),
  Effect.provide(Dawn.layer),
  // Every child would announce the device, which the parent names once.
  Effect.provideService(References.MinimumLogLevel, "Error"),
  Effect.provideService(Logger.LogToStderr, true),
  NodeRuntime.runMain
)
