import { Environment, InputError, Json, type ToolCall } from "@effect-grpo/core"
import { Discovery } from "@effect-grpo/ors"
import { harmless } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { discovery, toggle } from "../flags.ts"
import { harmlessJson, print } from "../output.ts"
import { server } from "../serverFlags.ts"
import { mcp } from "../tasks/flags.ts"
import { needsNoOrs, openEpisode } from "../tasks/openEpisode.ts"
import { orsLayer } from "../tasks/ors.ts"

const remedy = `Write the arguments in single quotes, like '{"n": 1}'.`

const callOnce = Effect.fnUntraced(function* (index: number, call: ToolCall) {
  const episode = yield* (yield* Environment).open(yield* (yield* Discovery).task(index))
  return yield* episode.call(call)
}, Effect.scoped)

export const call = Command.make(
  "call",
  {
    server,
    discovery,
    mcp,
    index: Flag.Int("index").pipe(Flag.withDescription("The task to open (default: 0)"), Flag.withDefault(0)),
    json: toggle("json", "Print {text, reward, finished}"),
    name: Argument.String("tool").pipe(Argument.withDescription("The tool's name")),
    input: Argument.String("json").pipe(
      Argument.withDescription("Its arguments, as an object"),
      Argument.withDefault("{}")
    )
  },
  Effect.fnUntraced(function* ({ index, input, json, name, ...flags }) {
    const parsed = yield* Effect.mapError(
      Effect.fromResult(Json.parse(input)),
      ({ message }) => new InputError({ message, remedy })
    )
    if (!Json.isObject(parsed)) {
      return yield* new InputError({
        message: "The arguments are not a JSON object.",
        remedy
      })
    }
    const one = { name, arguments: parsed }
    const { finished, isError, reward, text } = needsNoOrs(flags)
      ? yield* Effect.scoped(Effect.flatMap(openEpisode(flags, index), (episode) => episode.call(one)))
      : yield* Effect.provide(callOnce(index, one), orsLayer(flags.server, flags.discovery))
    yield* print(json ? harmlessJson({ text, reward, finished }) : harmless(text))
    if (!json) yield* Effect.logInfo(`reward: ${reward}, finished: ${finished}`)
    if (isError) yield* Effect.logWarning("The call did not succeed. A model would be shown that text.")
  })
).pipe(Command.withDescription("Make one call in a fresh episode"))
