import { Effect, Fiber, Layer, Stream } from "effect"
import { Environment, Reward, Trainer } from "effect-grpo"
import { Endpoint, OpenReward } from "effect-grpo/ors"
import { MockChat, MockLearner, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { Grpo } from "effect-grpo/train"
import { expect, it } from "vitest"
import { containers, engine, listed, run } from "./support.ts"

const waitsIn = async (id: string) => (await engine("logs", "--", id)).split("waiting").length - 1
const patiently = { timeout: 60_000, interval: 300 }

it("a replica killed mid-step fails only its own episodes, and comes back", () =>
  run(
    Effect.gen(function* () {
      const [victim, survivor] = (yield* Endpoint).description.containerIds as Array<string>
      const trainer = yield* Trainer
      const back = Effect.promise(() =>
        expect.poll(async () => (await listed()).filter((id) => id !== victim).length, patiently).toBe(2)
      )
      // Once a session can be leased on each, both are in service.
      const task = { envName: "box", split: "train", index: 0 }
      const bothServe = Effect.scoped(Effect.replicateEffect((yield* Endpoint).lease(task), 4))
      const training = yield* trainer.steps.pipe(
        Stream.tap(({ step }) => (step === 1 ? Effect.andThen(back, bothServe) : Effect.void)),
        Stream.runCollect,
        Effect.forkChild
      )
      yield* Effect.promise(() => expect.poll(() => waitsIn(victim), patiently).toBe(2))
      yield* Effect.promise(() => engine("kill", "--", victim))

      const steps = yield* Fiber.join(training)
      expect(steps.map(({ trajectories }) => trajectories.map(({ ending }) => ending).toSorted())).toEqual([
        ["failed", "failed", "finished", "finished"],
        ["finished", "finished", "finished", "finished"]
      ])
      const now = yield* Effect.promise(listed)
      expect(now).toHaveLength(2)
      expect(
        yield* Effect.promise(() => Promise.all([survivor, now.find((id) => id !== survivor)!].map(waitsIn)))
      ).toEqual([4, 2])
    }).pipe(
      Effect.provide(
        Grpo.layer({ maxSteps: 2, numGenerations: 4 }).pipe(
          Layer.provide([
            OpenReward.layer(),
            MockPolicy.layer({ turns: ({ key }) => MockChat.call("wait", { seconds: key.step === 1 ? 8 : 1 }) }),
            MockChat.layer(),
            MockLearner.layer(),
            MockRunStore.layer(),
            Reward.layerOutcome
          ]),
          Layer.provideMerge(containers({ replicas: 2, sessionsPerContainer: 2 }))
        )
      )
    )
  ))

it("once its restarts are spent, episodes fail instead of waiting", () =>
  run(
    Effect.gen(function* () {
      const open = Environment.use((environment) => Effect.scoped(environment.open({ index: 0, spec: new Map() })))
      const killIt = Effect.promise(async () => engine("kill", "--", (await listed())[0]))
      yield* killIt
      expect((yield* open).prompt).toBe("Go.")
      yield* killIt
      expect(yield* Effect.flip(open)).toMatchObject({
        message: expect.stringMatching(/^No container is left.*code 137/)
      })
    }).pipe(Effect.provide(Layer.provideMerge(OpenReward.layer(), containers({ maxRestarts: 1 }))))
  ))
