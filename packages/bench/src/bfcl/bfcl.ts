/** Held-out accuracy on tasks that we did not write, after the same time of training here and in TRL. */
import type { EvaluationSummary } from "@effect-grpo/core"
import { mean } from "@effect-grpo/core/internal"
import { Console, Effect, Schema } from "effect"
import { mkdirSync } from "node:fs"
import { join } from "node:path"
import { ChildFailed, inChild, inPython } from "../children.ts"
import { hasPython } from "../python.ts"
import { percent, printRow, printTable } from "../table.ts"
import { temporaryFolder } from "../temporaryFolder.ts"
import { rank, settings } from "./ours.ts"
import { writeTasks } from "./tasks.ts"

export interface Options {
  readonly model: string
  readonly minutes: number
  readonly out: string | undefined
  readonly peerDtype: "float32" | "bfloat16"
  readonly peerMicroBatch: number
  readonly evaluate: boolean
}

const Trained = Schema.Struct({
  versions: Schema.String,
  seconds: Schema.Finite,
  outcomes: Schema.Array(Schema.Finite)
})

const accuracy = ({ interval, outcome }: EvaluationSummary): string =>
  `${percent(outcome)} (${interval!.map(percent).join(" to ")})`

export const bfcl = Effect.fnUntraced(function* ({
  evaluate,
  minutes,
  model,
  out,
  peerDtype,
  peerMicroBatch
}: Options) {
  const home = process.env.BFCL_HOME
  if (!hasPython || !home)
    return yield* new ChildFailed({ message: "This needs ORACLE_PYTHON and BFCL_HOME, which ./run bench bfcl sets." })
  const folder = out ?? (yield* temporaryFolder)
  mkdirSync(folder, { recursive: true })
  yield* writeTasks(home, folder)
  const training = { model, tasks: join(folder, "train.jsonl"), seconds: 60 * minutes }

  const report = Effect.fnUntraced(function* (
    name: string,
    adapter?: string,
    run?: Omit<typeof Trained.Type, "versions">
  ) {
    const trained = run
      ? [(run.seconds / 60).toFixed(1), run.outcomes.length, percent(mean(run.outcomes.slice(-20)))]
      : ["", "", ""]
    const found =
      evaluate && (yield* inChild("bfclEvaluate", { model, adapter, tasks: join(folder, "held-out.jsonl") }))
    const row = [name, ...trained, ...(found ? [accuracy(found.sampled), accuracy(found.greedy)] : ["", ""])]
    yield* printRow(row)
    return row
  })

  const own = join(folder, "ours")
  const ours = yield* report("effect-grpo", own, yield* inChild("bfclTrain", { ...training, out: own }))
  const before = yield* report("Untrained")
  const job = {
    ...training,
    settings,
    rank,
    dtype: peerDtype,
    microBatch: peerMicroBatch,
    out: join(folder, "trl")
  }
  const prompts = yield* inChild("bfclPrompts", training)
  const peer = yield* inPython("trl_bfcl.py", yield* inChild("device"), { ...job, prompts }, Trained)
  const theirs = yield* report("TRL", job.out, peer)

  yield* Console.log(`\n## BFCL simple_python\n\n${model}; ${peer.versions}. Held-out accuracy has its 95% interval.\n`)
  const header = [
    "Trainer",
    "Minutes",
    "Steps",
    "Passed in the last 20",
    `Held out, at ${settings.temperature}`,
    "Held out, greedy"
  ]
  yield* printTable(header, [before, ours, theirs])
}, Effect.scoped)
