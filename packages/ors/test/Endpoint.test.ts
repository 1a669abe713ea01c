import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer, Redacted } from "effect"
import { Environment } from "effect-grpo"
import { Endpoint, OpenReward } from "effect-grpo/ors"
import { captureLog, refuse, scripted } from "./support.ts"

const play = Environment.use((environment) => Effect.scoped(environment.open({ index: 0, spec: new Map() })))
const variables = (values: Record<string, string>) => ConfigProvider.layer(ConfigProvider.fromUnknown(values))
const over = (endpoint: ReturnType<typeof Endpoint.layer>, values = {}, options: OpenReward.Options = {}) =>
  OpenReward.layer({ retries: { pause: 1 }, ...options }).pipe(
    Layer.provide(endpoint),
    Layer.provide(variables(values))
  )
const creates = (server: { paths: () => Array<string> }) => server.paths().filter((path) => path === "/create").length

it.live("spreads episodes over several servers, and goes on without one that is down", () =>
  Effect.gen(function* () {
    const [first, second] = [yield* scripted({}), yield* scripted({})]
    const stopped = yield* Effect.scoped(scripted({}))
    const endpoint = Endpoint.layer([stopped.url, first.url, second.url])
    yield* Effect.provide(Effect.replicateEffect(play, 12, { concurrency: 4 }), over(endpoint))
    expect([creates(first), creates(second)]).toEqual([6, 6])
  })
)

it.live("moves a set-up off a server that stops working", () =>
  Effect.gen(function* () {
    const [good, bad] = [yield* scripted({}), yield* scripted({ "/create_session": refuse(503) })]
    yield* Effect.provide(Effect.replicateEffect(play, 6), over(Endpoint.layer([good.url, bad.url])))
    expect(creates(good)).toBe(6)
    expect(bad.seen).toHaveLength(8)
  })
)

it.live("takes the key from the environment unless told otherwise, and gives a URL's server no secret of its own", () =>
  Effect.gen(function* () {
    for (const [apiKey, sent] of [
      [undefined, "from-variable"],
      [Redacted.make("given"), "given"],
      [null, undefined]
    ] as const) {
      const server = yield* scripted({})
      yield* Effect.provide(play, over(Endpoint.layer(server.url, { apiKey }), { OPENREWARD_API_KEY: "from-variable" }))
      expect(server.seen.every(({ headers }) => headers["x-api-key"] === sent && !headers["x-secrets"])).toBe(true)
    }
  })
)

it.live("sends a URL's login as basic authentication, and shows it nowhere", () =>
  Effect.gen(function* () {
    const server = yield* scripted({ "/create": refuse(401, "no user with p@ssword") })
    const both = Effect.all([Environment.useSync(({ description }) => description), Effect.flip(play)])
    const [description, error] = yield* Effect.provide(
      both,
      over(Endpoint.layer(server.url.replace("//", "//me:p%40ssword@")))
    )
    expect(server.seen[0].headers.authorization).toBe(`Basic ${btoa("me:p@ssword")}`)
    expect(description.url).toBe(server.url)
    expect(error).toMatchObject({
      reason: "Unauthorized",
      message: `POST ${server.url}/create answered 401: no user with <redacted>`
    })
    expect(creates(server)).toBe(1)
  })
)

/** The platform, as far as the official client shows it. A bare path is redirected to the default environment. */
const platform = scripted({
  "/tools": refuse(308, "", { location: "/env/task_tools" }),
  "/prompt": refuse(308, "", { location: "/env/prompt" }),
  "/task_tools": refuse(308, "", { location: "/env/task_tools" }),
  "/env/tools": '{"tools":[]}'
})
const platformKey = { value: "fake-key", allowed_domains: ["127.0.0.1"] }
const ownKey = { api_key: platformKey, OPENREWARD_API_KEY: platformKey }
const secretsOf = ({ headers }) => JSON.parse(atob(headers["x-secrets"]))

it.live("routes a hosted name by header, asks inside sessions, and passes the key as a secret", () =>
  Effect.gen(function* () {
    const { paths, seen, url } = yield* platform
    const values = { OPENREWARD_API_KEY: "fake-key", OPENREWARD_SESSION_URL: url }
    expect((yield* Effect.provide(play, over(Endpoint.layer("Owner/Gym"), values))).prompt).toBe("Go.")
    expect(paths().slice(0, 4)).toEqual(["/create_session", "/tools", "/env/task_tools", "/delete_session"])
    expect(seen[1].headers["x-session-id"]).toBe("s1")
    for (const { headers, path } of seen) {
      expect([headers["x-api-key"], headers["x-deployment"]]).toEqual([
        "fake-key",
        path.startsWith("/delete") ? undefined : "Owner/Gym"
      ])
    }
    const create = seen.find(({ path }) => path === "/create")!
    expect(create.body).toBe('{"split":"train","index":0}')
    expect(secretsOf(create)).toEqual(ownKey)
  })
)

it.live("gives a hosted variant its secrets and the key in the header alone, with the domains of common keys", () =>
  Effect.gen(function* () {
    const { seen, url } = yield* platform
    const secrets = {
      a: { value: Redacted.make("fake-a"), allowedDomains: ["a.test"] },
      b: Redacted.make("fake-b"),
      OPENAI_API_KEY: Redacted.make("fake-c")
    }
    const endpoint = Endpoint.layerHosted("Owner/Gym", { sessionUrl: url, apiKey: Redacted.make("fake-key"), secrets })
    const log = captureLog()
    yield* play.pipe(Effect.provide(Layer.provide(over(endpoint, {}, { envName: "env" }), log.layer)))
    const create = seen.find(({ path }) => path === "/create")!
    expect(create.body).toBe('{"env_name":"env","split":"train","index":0}')
    expect(secretsOf(create)).toEqual({
      a: { value: "fake-a", allowed_domains: ["a.test"] },
      b: { value: "fake-b", allowed_domains: [] },
      OPENAI_API_KEY: { value: "fake-c", allowed_domains: ["api.openai.com"] },
      ...ownKey
    })
    expect(log.lines).toEqual([expect.stringContaining("secret b has no allowed domains")])
  })
)

it.effect.each([
  ["Owner/Gym", "needs an API key"],
  ["example.test/gym", "not an http"],
  ["localhost/gym", "not an http"],
  [["Owner/Gym", "http://127.0.0.1"], "not an http"],
  [[], "empty"]
] as const)("refuses the target %j", ([target, problem]) =>
  Effect.map(Effect.flip(Layer.build(Layer.provide(Endpoint.layer(target), variables({})))), ({ message }) =>
    expect(message).toContain(problem)
  )
)
