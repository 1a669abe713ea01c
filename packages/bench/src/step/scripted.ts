/** The services that hold real GRPO to a script. `peers/scripted.py` does the same for TRL. */
import { Chat, Environment, Json, Learner, type Message, Policy, Reward, type RunStore } from "@effect-grpo/core"
import { MockRunStore } from "@effect-grpo/testing"
import { Effect, Layer } from "effect"
import type { Script } from "./workloads.ts"

const tool = { name: "work", description: "Work.", inputSchema: null }

const encode = (messages: ReadonlyArray<Message>): Effect.Effect<ReadonlyArray<number>> =>
  Effect.succeed(messages.flatMap(({ content }) => content.split(" ").map(Number)))

/** Text is token ids in decimal, and every turn is a call. */
const chat: Layer.Layer<Chat> = Layer.succeed(Chat, {
  stopTokens: [],
  prompt: encode,
  continuation: encode,
  parse: () => ({ content: "", calls: [{ name: tool.name, arguments: Json.object({}) }] }),
  demonstration: () => Effect.die("A scripted step has no demonstrations.")
})

/** The model samples freely, and each turn ends after exactly `sampled` tokens. */
const policy = ({ sampled }: Script): Layer.Layer<Policy, never, Policy> =>
  Layer.effect(
    Policy,
    Policy.useSync((real) => ({
      ...real,
      open: (key) =>
        Effect.map(real.open(key), (sequence) => ({
          ...sequence,
          sample: (options) =>
            Effect.map(sequence.sample({ ...options, maxTokens: sampled }), (turn) => ({ ...turn, stopped: true }))
        }))
    }))
  )

/** The last turn's call ends the episode at once. Rewards alternate between 0 and 1, so no advantage is zero. */
const environment = (scripts: ReadonlyArray<Script>): Layer.Layer<Environment> =>
  Layer.sync(Environment, () => {
    let opened = 0
    const open = Effect.sync(() => {
      const { delays, prompts, result, turns } =
        scripts[Math.floor(opened / scripts[0]!.prompts.length) % scripts.length]!
      const episode = opened++ % prompts.length
      let calls = 0
      const call = Effect.suspend(() => {
        const delay = delays[episode]![calls++] ?? 0
        const answer = { text: result.join(" "), reward: episode % 2, finished: calls === turns, isError: false }
        return delay > 0 ? Effect.as(Effect.sleep(1000 * delay), answer) : Effect.succeed(answer)
      })
      return { prompt: prompts[episode]!.join(" "), tools: [tool], call: () => call }
    })
    const tasks = Effect.succeed([{ index: 0, spec: Json.object({}) }])
    return { description: { name: "scripted" }, tasks, open: () => open }
  })

const noFiles = Effect.succeed(new Map<string, Uint8Array>())

/**
 * Neither trainer writes files. Reading the adapter back is outside a single step's time, so it must not count as the
 * device's busy time.
 */
const learner = (isSingleStep: boolean): Layer.Layer<Learner, never, Learner> =>
  Layer.effect(
    Learner,
    Learner.useSync((real) => ({ ...real, state: noFiles, ...(isSingleStep && { adapterFiles: noFiles }) }))
  )

/** With several scripts, the steps take them in turn. They may differ only in their delays. */
export const scripted = (
  ...scripts: ReadonlyArray<Script>
): Layer.Layer<Chat | Environment | Learner | Policy | Reward | RunStore, never, Learner | Policy> =>
  Layer.mergeAll(
    chat,
    policy(scripts[0]!),
    environment(scripts),
    Reward.layerOutcome,
    MockRunStore.layer(),
    learner(scripts.length === 1)
  )
