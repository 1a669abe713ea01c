/** How long a run takes to read a file of tasks, and then to end its first step on a mock model, in a child process. */
import { Reward, Trainer } from "@effect-grpo/core"
import { MockPipeline } from "@effect-grpo/testing"
import { AnswerReward, Grpo, RunFolder, Tasks } from "@effect-grpo/train"
import { Duration, Effect, Layer, Stream } from "effect"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { temporaryFolder } from "../temporaryFolder.ts"

export const startTasks = Effect.fnUntraced(function* (count: number) {
  const folder = yield* temporaryFolder
  const path = join(folder, "sums.jsonl")
  const rowOf = (n: number): string => JSON.stringify({ question: `What is ${n} + 1?`, answer: `${n + 1}` })
  writeFileSync(path, Array.from({ length: count }, (_, n) => rowOf(n)).join("\n"))

  const number = AnswerReward.make("number")
  const [reading, tasks] = yield* Effect.timed(Layer.build(Tasks.layer(path, { check: number.check })))
  const training = Grpo.layer().pipe(
    Layer.provide([
      Layer.succeedContext(tasks),
      Reward.layerWeighted({ number }),
      RunFolder.layer(join(folder, "run"))
    ]),
    Layer.provide(MockPipeline.layer())
  )
  const [starting] = yield* Effect.timed(
    Effect.provide(
      Trainer.use(({ steps }) => Stream.runHead(steps)),
      training
    )
  )
  return { reading: Duration.toSeconds(reading), starting: Duration.toSeconds(starting) }
}, Effect.scoped)
