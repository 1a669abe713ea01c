import { Duration, Effect, Layer } from "effect"
import { Environment } from "../Environment.ts"
import {
  checkReward,
  checkSelection,
  type Deadlines,
  noSuchSplit,
  noSuchTask,
  setupTimedOut,
  type TaskSelection,
  timedOut,
  within
} from "../episodeRules.ts"
import type { EnvironmentError, InputError } from "../errors.ts"
import * as Json from "../Json.ts"
import { milliseconds } from "../options.ts"
import type { ToolResult } from "../schema/messages.ts"
import type { Definition } from "./make.ts"

/** The definition as the `Environment`, in this process. Without `deadlines`, nothing is given up. */
export const layer = (
  definition: Definition,
  selection: TaskSelection & { readonly deadlines?: Deadlines | undefined } = {}
): Layer.Layer<Environment, EnvironmentError | InputError> =>
  Layer.effect(
    Environment,
    Effect.gen(function* () {
      const { includeMetadata = true, indices, numTasks, split = "train" } = selection
      yield* checkSelection(selection)
      yield* definition.sharedTools
      const callLimit = yield* milliseconds("deadlines.call", selection.deadlines?.call ?? Duration.infinity)
      const setupLimit = yield* milliseconds("deadlines.setup", selection.deadlines?.setup ?? Duration.infinity)
      const all = definition.splits.get(split)
      if (all === undefined) return yield* noSuchSplit(split, [...definition.splits.keys()])

      const taskAt = (index: number): Effect.Effect<object, EnvironmentError> =>
        all[index] === undefined ? Effect.fail(noSuchTask(split, index, all.length)) : Effect.succeed(all[index])
      const tasks = yield* Effect.forEach(indices ?? [...all.keys()].slice(0, numTasks), (index) =>
        Effect.map(taskAt(index), (task) => ({ index, spec: Json.object(includeMetadata ? { ...task } : {}) }))
      )
      return Environment.of({
        description: { envName: definition.name, split, numTasks, indices },
        tasks: Effect.succeed(tasks),
        open: Effect.fnUntraced(function* ({ index }) {
          const episode = yield* within(setupLimit, definition.start(yield* taskAt(index)), setupTimedOut)
          const answer = (name: string, asked: Effect.Effect<ToolResult, EnvironmentError>) =>
            within(callLimit, asked, (limit) => timedOut(name || "onReply", limit)).pipe(
              Effect.flatMap((result) => checkReward(name, result))
            )
          const { call, submit } = episode
          return {
            ...episode,
            call: (one) => answer(one.name, call(one)),
            submit: submit && ((reply) => answer("", submit(reply)))
          }
        })
      })
    })
  )
