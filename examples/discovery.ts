/**
 * Discovery against a server whose task 1 cannot be set up, and whose error quotes a secret. The other tasks' tools
 * are still found, and the warning has `<redacted>` in the secret's place.
 *
 *   node examples/discovery.ts
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Redacted } from "effect"
import { Definition } from "effect-grpo"
import { Discovery, Endpoint, OpenReward, OrsServer } from "effect-grpo/ors"

const password = Redacted.make("correct-horse-battery")

const archive = Definition.make({
  name: "archive",
  splits: { train: [{ shelf: "maps" }, { shelf: "letters" }, { shelf: "photos" }] },
  setup: ({ shelf }) => {
    if (shelf === "letters") throw new Error(`The database refused the password ${Redacted.value(password)}.`)
  },
  prompt: ({ shelf }) => `Search the ${shelf}.`,
  taskTools: ({ shelf }, tool) => [tool({ name: `search_${shelf}`, description: "Search.", handler: () => "Nothing." })]
})

const Server = Layer.unwrap(
  Effect.map(OrsServer.serve(archive), ({ url }) => Endpoint.layerUrl(url, { secrets: { password } }))
)

const program = Effect.gen(function* () {
  const { failures, tools } = yield* (yield* Discovery).report
  yield* Effect.log(`Found ${tools.map(({ name }) => name).join(" and ")}.`)
  for (const { error, index } of failures) yield* Effect.log(`Task ${index} failed with the reason ${error.reason}.`)
})

NodeRuntime.runMain(Effect.provide(program, Layer.provide(OpenReward.layer({ indices: [0, 1, 2] }), Server)))
