import { Dawn } from "@effect-grpo/compute"
import { InputError, Json, type Message, type Trajectory } from "@effect-grpo/core"
import { Demo } from "@effect-grpo/demo"
import { harmless } from "@effect-grpo/core/internal"
import { DateTime, Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { join } from "node:path"
import { adapter, compute, discovery, lora, maybe, memory, resume, toggle } from "../flags.ts"
import { print } from "../output.ts"
import { reply, toOnReply } from "../replyFlags.ts"
import { trained } from "../tasks/flags.ts"
import { outcomeLayer } from "../tasks/reward.ts"
import { finalReport, trackers, trackersLayer } from "../trackerFlags.ts"
import { grpo } from "../trainingFlags.ts"

const line = (message: Message): string => {
  const calls = message.role === "assistant" ? (message.toolCalls ?? []) : []
  const parts = [message.content, ...calls.map((call) => `${call.name}(${Json.stringify(call.arguments)})`)]
  return `  ${message.role.padEnd(10)}${harmless(parts.filter(Boolean).join(" "))}`
}

const episode = (title: string, { messages, outcome }: Trajectory): string =>
  [`${title} (outcome ${outcome})`, ...messages.map(line), ""].join("\n")

const summary = ({ adapter, after, before }: Demo.Result): string => {
  const improved = after.trajectories.findIndex(
    ({ outcome }, at) => outcome === 1 && before.trajectories[at]!.outcome === 0
  )
  const shown = Math.max(0, improved)
  return [
    episode("A held-out episode before GRPO", before.trajectories[shown]!),
    episode("The same task after GRPO", after.trajectories[shown]!),
    `Mean outcome of ${after.summary.episodes} held-out episodes: ${before.summary.outcome.toFixed(2)} before GRPO, ${after.summary.outcome.toFixed(2)} after.`,
    `The adapter is in ${adapter}`
  ].join("\n")
}

const newFolder = Effect.map(DateTime.now, (now) =>
  join("runs", `demo-${DateTime.formatIso(now).slice(0, 19).replaceAll(/[-:]/g, "").replace("T", "-")}`)
)

export const demoFlags = {
  offline: toggle("offline", "Train a tiny model that is built on the spot, instead of downloading one"),
  out: maybe(Flag.String("out"), "A new folder for the run (default: runs/demo-DATE-TIME)"),
  resume,
  model: maybe(Flag.String("model"), "A hub id or a folder (default: HuggingFaceTB/SmolLM2-135M-Instruct)"),
  environment: discovery,
  adapter,
  lora,
  ...compute,
  memory,
  grpo,
  callBonus: trained.callBonus,
  trackers,
  reply
}

export const demo = Command.make(
  "demo",
  demoFlags,
  Effect.fnUntraced(function* ({ callBonus, device, grpo, reply, trackers, ...options }) {
    const training = { ...grpo, onReply: yield* toOnReply(reply) }
    if (options.resume && options.out === undefined)
      return yield* new InputError({ message: "--resume needs the demo's folder.", remedy: "Give it with --out." })
    const out = options.out ?? (yield* newFolder)
    const result = yield* Demo.run({ ...options, training, out, watch: trackersLayer(trackers, out) }).pipe(
      Effect.provide([Dawn.layerWith({ device }), outcomeLayer(callBonus)])
    )
    yield* finalReport(out)
    yield* print(`${summary(result)}\nThe report is ${join(out, "report.html")}`)
  })
).pipe(
  Command.withShortDescription("Watch a model learn to use tools, on a bundled environment"),
  Command.withDescription(
    "Watch a model learn to use tools, on a bundled environment. It takes train's flags, with defaults of its own for the steps, learning rate, tasks per step and completion length"
  )
)
