/** The server and an agent with its own loop, on the real sampler and learner. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Logger, Stream } from "effect"
import { Policy, Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { OpenAiServer, OwnAgent } from "effect-grpo/serve"
import { Grpo, LocalGroups, RunFolder, Tasks } from "effect-grpo/train"
import { setTimeout } from "node:timers/promises"
import { vi } from "vitest"
import { currentDevice } from "../packages/compute/src/internal.ts"
import { gpu } from "../packages/model/test/support.ts"
import { clientOf, user } from "../packages/serve/test/support.ts"
import { adapterOf } from "./support/adapters.ts"
import { newPath, tinyModel } from "./support/cli.ts"
import { seeded } from "./support/random.ts"

const model = await tinyModel()
const local = (sequences: number) =>
  Layer.provide(Layer.merge(Model.layer({ sequences, contextLength: 256 }), ChatTemplate.layer()), Hub.layer(model))

it.layer(Layer.merge(gpu, Logger.layer([])), { excludeTestServices: true, timeout: 120_000 })((it) => {
  it.effect("64 clients, a third of which hang up, get what each would alone, and leave nothing behind", () =>
    Effect.gen(function* () {
      const [policy, device] = [yield* Policy, yield* currentDevice]
      let [open, most] = [0, 0]
      const counted = Effect.acquireRelease(
        Effect.sync(() => (most = Math.max(most, ++open))),
        () => Effect.sync(() => open--)
      )
      const { url } = yield* Effect.provideService(OpenAiServer.serve(), Policy, {
        ...policy,
        open: (key) => Effect.andThen(counted, policy.open(key))
      })
      const { completions } = clientOf({ baseURL: url }).chat
      const request = (at: number) => ({
        model: "m",
        messages: [user(`Read the ticket ${at % 5}`)],
        seed: at,
        temperature: [0, 0.5, 1, 2][at % 4],
        logprobs: true
      })
      const whole = async (at: number) =>
        (await completions.create({ ...request(at), max_tokens: 12 })).choices[0].logprobs.content
      const hangUp = async (at: number) => {
        for await (const { choices } of await completions.create({ ...request(at), stream: true }))
          if (choices[0].logprobs) break
      }
      const wave = async () => {
        const answers = await Promise.all(
          Array.from({ length: 64 }, (_, at) => (at % 3 === 0 ? hangUp(at) : whole(at)))
        )
        await vi.waitUntil(() => open === 0, 30_000)
        return answers
      }
      yield* Effect.promise(async () => {
        const first = await wave()
        await wave()
        const held = device.pool.peakBytes
        for (let count = 0; count < 4; count++) expect(await wave()).toEqual(first)
        expect(device.pool.peakBytes).toBeLessThanOrEqual(1.5 * held)
        expect(most).toBeGreaterThan(16)
        for (const at of [1, 2, 4, 7]) expect(await whole(at)).toEqual(first[at])
        expect([first[4], first[1]].map((answer) => answer.length > 0)).toEqual([true, true])
        // Temperature 0 needs no seed.
        expect(await whole(44)).toEqual(first[4])
      })
    }).pipe(Effect.provide(local(16)))
  )

  it.effect("one seed gives one adapter, however an agent's requests interleave", () =>
    Effect.gen(function* () {
      const train = Effect.fnUntraced(function* (seed: number, delays: number) {
        const [random, out, order] = [seeded(delays), newPath("run"), [] as Array<string>]
        const agent = OwnAgent.layer(async (input) => {
          const ask = async (...messages) => {
            await setTimeout(random.int(0, 60))
            order.push(messages.at(-1).content)
            return (await clientOf(input).chat.completions.create({ model: "m", messages })).choices[0].message
          }
          const opening = [user(input.task.word), await ask(user(input.task.word))]
          const branches = await Promise.all([
            ask(...opening, user("left")),
            ask(...opening, user("right")),
            ask(user("alone"))
          ])
          const { content } = await ask(
            ...opening,
            user("left"),
            branches[0],
            user(branches.map((one) => one.content).join())
          )
          return content.length
        })
        const Training = Grpo.layerLoop({
          seed,
          maxSteps: 2,
          numGenerations: 3,
          tasksPerStep: 2,
          maxCompletionLength: 4,
          learningRate: 1e-2
        }).pipe(
          Layer.provide(LocalGroups.layer),
          Layer.provide([
            agent,
            Tasks.layerRows([{ word: "red" }, { word: "green" }], { forAgent: true }),
            Reward.layerOutcome,
            RunFolder.layer(out)
          ]),
          Layer.provide(local(6))
        )
        const steps = yield* Effect.provide(
          Trainer.use(({ steps }) => Stream.runCollect(steps)),
          Training
        )
        expect(
          steps.map(({ metrics }) => [metrics["endings/finished"], metrics.grad_norm > 0, metrics.logprob_gap < 1e-3])
        ).toEqual([
          [6, true, true],
          [6, true, true]
        ])
        return { order, adapter: adapterOf(`${out}/adapter`).join() }
      })
      const [one, reordered, reseeded] = [yield* train(1, 1), yield* train(1, 2), yield* train(2, 1)]
      expect(reordered.order).not.toEqual(one.order)
      expect([reordered.adapter === one.adapter, reseeded.adapter === one.adapter]).toEqual([true, false])
    })
  )
})
