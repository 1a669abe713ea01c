import { expect, it } from "@effect/vitest"
import { Effect, Layer, Logger, Schema, Stream } from "effect"
import { Definition, Reward, Trainer } from "effect-grpo"
import { Endpoint, OpenReward, OrsServer } from "effect-grpo/ors"
import { MockChat, MockLearner, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { Grpo } from "effect-grpo/train"
import { badNetwork } from "./support/badNetwork.ts"

/** Several chunks of what other clients lose: spaces at a chunk's start, odd line ends, and wide characters. */
const resultFor = (tag: string) => `${tag}${'   \u2028\u0085\u00a0😀é\r\n"\\ data: '.repeat(300)}`

it.live(
  "1,000 episodes through a bad network: no tool twice, no result changed, no session left, no outage scored",
  () =>
    Effect.gen(function* () {
      const runs = new Map<string, number>()
      const sessions = { opened: 0, closed: 0 }
      const step = (name: string, reply: (tag: string) => Definition.Output) =>
        Definition.tool({
          name,
          description: "",
          input: Schema.Struct({ tag: Schema.String }),
          handler: ({ tag }) => {
            runs.set(`${name} ${tag}`, (runs.get(`${name} ${tag}`) ?? 0) + 1)
            return reply(tag)
          }
        })
      const definition = Definition.make({
        name: "relay",
        splits: { train: Array.from({ length: 5 }, () => ({})) },
        setup: () =>
          Effect.acquireRelease(
            Effect.sync(() => sessions.opened++),
            () => Effect.sync(() => sessions.closed++)
          ),
        prompt: () => "Go.",
        tools: [step("finish", (tag) => ({ text: tag, reward: 1 + (Number(tag.at(-1)) % 3), finished: true }))],
        taskTools: () => [step("fetch", resultFor)]
      })
      const network = badNetwork((yield* OrsServer.serve(definition)).url, 7, 0.2)
      const turns = ({ key, turn }) =>
        MockChat.call(turn === 0 ? "fetch" : "finish", { tag: `${key.step}.${key.group}.${key.episode}` })

      const Remote = OpenReward.layer({ retries: { attempts: 20, pause: 1 } }).pipe(
        Layer.provide(Endpoint.layerUrl(yield* network.url))
      )
      const settings = {
        maxSteps: 25,
        tasksPerStep: 5,
        numGenerations: 8,
        scaleRewards: "none",
        maxToolResultLength: 50
      } as const
      const steps = yield* Trainer.use((trainer) => Stream.runCollect(trainer.steps)).pipe(
        Effect.provide(
          Grpo.layer(settings).pipe(
            Layer.provide([
              Remote,
              MockChat.layer(),
              MockPolicy.layer({ turns }),
              MockLearner.layer(),
              MockRunStore.layer(),
              Reward.layerOutcome
            ]),
            Layer.merge(Logger.layer([]))
          )
        )
      )

      expect(Math.min(...Object.values(network.faults))).toBeGreaterThan(50)
      expect(new Set(runs.values())).toEqual(new Set([1]))
      expect(sessions.opened).toBeGreaterThanOrEqual(1000)
      expect(sessions.closed).toBe(sessions.opened)

      const groups = steps.flatMap(({ step, trajectories }) =>
        Object.values(Object.groupBy(trajectories, ({ group }) => group)).map((episodes) => ({ step, episodes }))
      )
      for (const { episodes, step } of groups) {
        const rewards = episodes.filter(({ ending }) => ending !== "failed").map(({ reward }) => reward)
        const baseline = rewards.reduce((sum, reward) => sum + reward, 0) / rewards.length
        episodes.forEach(({ advantage, calls, ending, group, reward }, episode) => {
          const tag = `${step}.${group}.${episode}`
          const failed = ending === "failed"
          expect(calls.map(({ text }) => text)).toEqual([resultFor(tag), tag].slice(0, failed ? calls.length : 2))
          expect(reward).toBe(failed ? null : 1 + (episode % 3))
          expect(advantage).toBeCloseTo(failed ? 0 : reward - baseline, 6)
        })
      }
      // Only a call that is lost before its id fails an episode, which here is about one in eight.
      const endings = groups.flatMap(({ episodes }) => episodes.map(({ ending }) => ending))
      expect(endings).toHaveLength(1000)
      expect(endings.filter((ending) => ending === "failed").length).toBeGreaterThan(20)
      expect(endings.filter((ending) => ending === "finished").length).toBeGreaterThan(750)
    })
)
