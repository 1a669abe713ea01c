import { expect, it } from "@effect/vitest"
import { Cause, Effect, Layer, Logger, Redacted, References, Stream, Tracer } from "effect"
import { Environment, Reward, Trainer } from "effect-grpo"
import { Discovery, Endpoint, OpenReward } from "effect-grpo/ors"
import { MockChat, MockLearner, MockPolicy } from "effect-grpo/testing"
import { Grpo, RunFolder } from "effect-grpo/train"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { inspect } from "node:util"
import { Redaction } from "../packages/core/src/redaction.ts"
import { newPath, startCli } from "./support/cli.ts"
import { credentials, echoingServer, leaksIn } from "./support/echoingServer.ts"

const withLogin = (url: string) => url.replace("//", `//me:${encodeURIComponent(credentials.password)}@`)
const deep = (value: unknown) =>
  inspect(value, { depth: null, maxStringLength: null, maxArrayLength: null, breakLength: Infinity })

/** Discovers and trains against the echoing server, and gives everything that could be kept or shown. */
const everythingKept = Effect.gen(function* () {
  const folder = newPath("run")
  const logs: Array<string> = []
  const spans: Array<Tracer.Span> = []
  const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1] })
  const endpoint = Endpoint.layerUrl(withLogin(yield* echoingServer()), {
    apiKey: Redacted.make(credentials.key),
    secrets: { token: Redacted.make(credentials.secret) }
  })
  const remote = (options: OpenReward.Options) => Layer.provide(OpenReward.layer(options), endpoint)
  const policy = MockPolicy.layer({ turns: [MockChat.call("t"), MockChat.call("t"), "Bye."], contextLength: 100_000 })

  return yield* Effect.gen(function* () {
    const report = yield* Discovery.use(({ report }) => report)
    const steps = yield* Trainer.use((trainer) => Stream.runCollect(trainer.steps)).pipe(
      Effect.provide(Grpo.layer({ maxSteps: 1, tasksPerStep: 7, numGenerations: 2, maxCompletionLength: 50_000 })),
      Effect.provide([MockChat.layer(), MockLearner.layer(), RunFolder.layer(folder), Reward.layerOutcome])
    )
    const refusals = yield* Effect.forEach([{ envName: "absent" }, { split: "absent" }], (options) =>
      Effect.flip(
        Effect.provide(
          Environment.use(({ tasks }) => tasks),
          remote({ ...options, numTasks: 1 })
        )
      )
    )
    const errors = [
      ...refusals,
      ...report.failures.map(({ error }) => error),
      ...steps[0].trajectories.flatMap(({ error }) => error ?? [])
    ]
    expect(steps[0].metrics).toMatchObject({ "endings/failed": 10, "endings/replied": 4 })
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    return {
      logs: logs.join("\n"),
      spans: deep(spans.map(({ attributes, events, name, status }) => ({ attributes, events, name, status }))),
      errors: errors.map((error) => deep(error) + JSON.stringify(error) + Cause.pretty(Cause.fail(error))).join("\n"),
      values: deep([report, steps]),
      prompts: (yield* MockPolicy.History).samples.map(({ context }) => context).join("\n"),
      files: files.map(({ name, parentPath }) => readFileSync(join(parentPath, name), "utf8")).join("\n")
    }
  }).pipe(
    Effect.provide([remote({ indices: [0, 1, 2, 3, 4, 5, 6] }), policy]),
    Effect.provide(Logger.layer([Logger.map(Logger.formatJson, (line) => logs.push(line)), Logger.tracerLogger])),
    Effect.provideService(References.MinimumLogLevel, "All"),
    Effect.withTracer(tracer)
  )
})

const leaky = (kept: Record<string, string>) => Object.keys(kept).filter((place) => leaksIn(kept[place]).length > 0)

it.live("no form of a secret reaches a log, span, error, prompt or file", () =>
  Effect.map(everythingKept, (kept) => {
    expect(leaky(kept)).toEqual([])
    for (const text of Object.values(kept)) expect(text).toContain("<redacted>")
  })
)

it.live("with redaction off, the same search finds it in each of them", () =>
  Effect.map(Effect.provideService(everythingKept, Redaction, false), (kept) =>
    expect(leaky(kept)).toEqual(Object.keys(kept))
  )
)

it.live("the CLI prints no secret and no escape code, at its most verbose", () =>
  Effect.gen(function* () {
    const flags = ["--env", withLogin(yield* echoingServer()), "--secret", "TOKEN", "--log-level", "all"]
    const commands = [
      ["tools", "--indices", "0,1,2,3,4"],
      ["tools", "--json"],
      ["tools", "--env-name", "absent"],
      ["call", "t"],
      ["call", "t", "--index", "6", "--json"],
      ["call", "t", "--index", "2"]
    ]
    const variables = { OPENREWARD_API_KEY: credentials.key, TOKEN: credentials.secret }
    for (const command of commands) {
      const { stderr, stdout } = yield* Effect.promise(() => startCli([...command, ...flags], variables).result)
      expect(stdout + stderr).toContain("<redacted>")
      expect(leaksIn(stdout + stderr)).toEqual([])
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u)
    }
  })
)
