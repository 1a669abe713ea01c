import { describe, expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Definition, Environment, Json } from "effect-grpo"
import restock from "../../../examples/environment.ts"

const call = (name: string, args: Record<string, unknown> = {}) => ({ name, arguments: Json.object(args) })
const withTools = (...tools: Array<Definition.Tool>) =>
  Definition.make({ name: "test", splits: { train: [{}] }, prompt: () => "Go.", tools })
const schemaOf = (input?: Schema.ConstraintDecoder<unknown>) =>
  Json.stringify(Definition.tool({ name: "t", description: "", input, handler: () => "" }).spec.inputSchema)

describe("the offered JSON Schema", () => {
  it("is null without arguments", () => {
    expect(schemaOf()).toBe("null")
    expect(schemaOf(Schema.Struct({}))).toBe("null")
  })

  it("keeps what constrains the model and nothing else", () => {
    class Point extends Schema.Class<Point>("Point")({ x: Schema.Number }) {}
    const input = Schema.Struct({
      minimum: Schema.Int.annotate({ description: "Lowest." }),
      size: Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 3 })),
      colour: Schema.optionalKey(Schema.Literals(["red", "blue"])),
      at: Point
    })
    expect(JSON.parse(schemaOf(input))).toEqual({
      type: "object",
      properties: {
        minimum: { type: "integer", description: "Lowest." },
        size: { type: "integer", minimum: 1, maximum: 3 },
        colour: { type: "string", enum: ["red", "blue"] },
        at: { type: "object", properties: { x: { type: "number" } }, required: ["x"] }
      },
      required: ["minimum", "size", "at"]
    })
  })

  it("keeps the description of a plain number", () => {
    const input = Schema.Struct({ x: Schema.Number.annotate({ description: "Metres." }) })
    expect(JSON.parse(schemaOf(input)).properties.x).toEqual({ type: "number", description: "Metres." })
  })

  it("resolves the references of a recursive input", () => {
    interface Tree {
      readonly children: ReadonlyArray<Tree>
    }
    const Tree: Schema.Codec<Tree> = Schema.Struct({ children: Schema.Array(Schema.suspend(() => Tree)) })
    const schema = JSON.parse(schemaOf(Tree))
    expect(schema.type).toBe("object")
    expect(schema.$defs[schema.properties.children.items.$ref.replace("#/$defs/", "")].type).toBe("object")
  })
})

describe("an episode", () => {
  it.effect("has its own state and its task's tools, and takes no call after finishing", () =>
    Effect.gen(function* () {
      const environment = yield* Environment
      const [task] = yield* environment.tasks
      const careful = yield* environment.open(task!)
      const hasty = yield* environment.open(task!)
      expect(careful.prompt).toBe("Order enough nails to have exactly 12.")
      expect(careful.tools.map(({ name }) => name)).toEqual(["order", "count_nails"])
      expect(yield* careful.call(call("count_nails"))).toEqual({
        text: "8",
        reward: null,
        finished: false,
        isError: false
      })
      expect(yield* careful.call(call("order", { quantity: 4 }))).toMatchObject({ reward: 1, finished: true })
      expect(yield* hasty.call(call("order", { quantity: 4 }))).toMatchObject({ reward: 0, finished: true })
      expect(yield* hasty.call(call("count_nails"))).toMatchObject({ reward: null, finished: true, isError: true })
    }).pipe(Effect.provide(Definition.layer(restock, { indices: [1] })))
  )

  it.effect.each([
    [Schema.Int, "lots"],
    [Schema.Int, 1.5],
    [Schema.Int, undefined],
    [Schema.Number, "lots"],
    [Schema.Number, "NaN"]
  ] as const)("names a bad argument and goes on (%#)", ([limit, value]) =>
    Effect.gen(function* () {
      const seen: Array<number> = []
      const input = Schema.Struct({ limit })
      const list = Definition.tool({
        name: "list",
        description: "",
        input,
        handler: ({ limit }) => `${seen.push(limit)}`
      })
      const episode = yield* withTools(list).start({})
      const result = yield* episode.call(call("list", { limit: value }))
      expect(result).toMatchObject({ isError: true, reward: null, finished: false })
      expect(result.text).toMatch(/^Invalid arguments\. limit: (Expected|Missing)/)
      expect(result.text).not.toContain("Infinity")
      yield* episode.call(call("list", { limit: 2 }))
      expect(seen).toEqual([2])
    })
  )

  it.effect("reads null as an omitted argument, unless the argument can be null", () =>
    Effect.gen(function* () {
      const run = (limit: Schema.ConstraintDecoder<unknown>) =>
        Definition.tool({
          name: "t",
          description: "",
          input: Schema.Struct({ limit }),
          handler: (input) => JSON.stringify(input)
        })
          .run(Json.object({ limit: null }), { task: {}, state: undefined })
          .pipe(Effect.map(({ text }) => text))
      expect(yield* run(Schema.optional(Schema.Int))).toBe("{}")
      expect(yield* run(Schema.NullOr(Schema.Int))).toBe('{"limit":null}')
      expect(yield* run(Schema.Int)).toContain("limit: Expected")
    })
  )

  it.effect("tells the model about an unknown tool, and about one that goes wrong", () =>
    Effect.gen(function* () {
      const handlers: Record<string, () => Definition.Eventually<Definition.Output>> = {
        throws: () => {
          throw new Error("boom")
        },
        fails: () => Effect.fail("boom"),
        rejects: () => Promise.reject(new Error("boom")),
        misspelt: () => ({ text: "", rewards: 1 })
      }
      const tools = Object.entries(handlers).map(([name, handler]) =>
        Definition.tool({ name, description: "", handler })
      )
      const episode = yield* withTools(...tools).start({})
      const results = yield* Effect.forEach([...Object.keys(handlers), "nope"], (name) => episode.call(call(name)))
      expect(results.every((result) => result.isError && result.reward === null && !result.finished)).toBe(true)
      expect(results.map(({ text }) => text)).toEqual([
        "boom",
        "boom",
        "boom",
        expect.stringContaining("must return text"),
        'Unknown tool "nope". Tools: throws, fails, rejects, misspelt.'
      ])
    })
  )

  it.effect("releases its set-up with its scope, also when a later part fails", () =>
    Effect.gen(function* () {
      const released: Array<number> = []
      const definition = Definition.make({
        name: "test",
        splits: { train: [{ id: 0 }] },
        setup: ({ id }) => Effect.acquireRelease(Effect.succeed(id), () => Effect.sync(() => released.push(id))),
        prompt: (_, id) => "x".repeat(id)
      })
      yield* Effect.scoped(definition.start({ id: 1 }))
      expect(yield* Effect.flip(Effect.scoped(definition.start({ id: -1 })))).toMatchObject({ reason: "Setup" })
      expect(released).toEqual([1, -1])
    })
  )
})

describe("the layer", () => {
  const tasksOf = (...args: Parameters<typeof Definition.layer>) =>
    Environment.use(({ tasks }) => tasks).pipe(Effect.provide(Definition.layer(...args)))

  it.effect.each([
    [{}, [0, 1, 2]],
    [{ numTasks: 2 }, [0, 1]],
    [{ numTasks: 9 }, [0, 1, 2]],
    [{ indices: [2, 0] }, [2, 0]],
    [{ split: "test" }, [0]]
  ] as const)("selects tasks by %j", ([selection, expected]) =>
    Effect.map(tasksOf(restock, selection), (tasks) => expect(tasks.map(({ index }) => index)).toEqual(expected))
  )

  it.effect.each([
    [{ numTasks: 1, indices: [0] }, "InputError", "one of them"],
    [{ numTasks: 0 }, "InputError", "at least 1"],
    [{ indices: [-1] }, "InputError", "from 0"],
    [{ indices: [3] }, "EnvironmentError", "0 to 2"],
    [{ split: "constructor" }, "EnvironmentError", "train, test"]
  ] as const)("refuses %j", ([selection, _tag, remedy]) =>
    Effect.map(Effect.flip(tasksOf(restock, selection)), (error) =>
      expect(error).toMatchObject({ _tag, remedy: expect.stringContaining(remedy) })
    )
  )

  it.effect("refuses two tools of one name, and an input that is not a Struct", () =>
    Effect.gen(function* () {
      const options = { name: "t", description: "", handler: () => "" }
      const twice = withTools(Definition.tool(options), Definition.tool(options))
      expect((yield* Effect.flip(tasksOf(twice))).message).toContain('two tools are named "t"')
      const bare = withTools(Definition.tool({ ...options, input: Schema.String }))
      expect((yield* Effect.flip(tasksOf(bare))).message).toContain("not a Struct")
    })
  )
})

it("recognises a definition", () => {
  expect([restock, { name: "restock" }, undefined].map(Definition.isDefinition)).toEqual([true, false, false])
})
