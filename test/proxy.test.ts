/** The proxy variables. The proxy is on loopback, and answers for the made-up hosts itself. */
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect } from "effect"
import { once } from "node:events"
import { createServer, request as send } from "node:http"
import { soakServer } from "../packages/bench/src/soak/server.ts"
import { proxyEnv } from "../packages/core/src/internal.ts"
import { logsOf } from "../packages/train/test/support.ts"
import { newPath, startCli } from "./support/cli.ts"

const proxyTo = Effect.fnUntraced(function* (upstream: string, firstTunnelDelay = 0) {
  const seen = new Set<string>()
  const server = createServer((request, response) => {
    const { host, pathname } = new URL(request.url!)
    seen.add(`${host} ${request.headers["proxy-authorization"]}`)
    const { headers, method } = request
    request.pipe(
      send(upstream + pathname, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers))
      )
    )
  }).on("connect", ({ url }, socket) => {
    const refuse = () => {
      if (socket.readableEnded) seen.add("given up")
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n")
    }
    setTimeout(refuse, seen.has(`CONNECT ${url}`) ? 0 : firstTunnelDelay)
    seen.add(`CONNECT ${url}`)
    socket.on("error", () => {}).resume()
  })
  yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
  yield* Effect.addFinalizer(() => Effect.sync(() => server.close().closeAllConnections()))
  const address = `me:fake-password@127.0.0.1:${server.address().port}`
  const env = { http_proxy: address, https_proxy: `http://${address}`, no_proxy: "", OPENAI_API_KEY: undefined }
  return { seen, run: (args, more = {}) => Effect.promise(() => startCli(args, { ...env, ...more }).result) }
})

const evaluating = (env: string, baseUrl: string) => [
  "eval",
  "--env",
  env,
  "--base-url",
  baseUrl,
  "--model",
  "m",
  "--out",
  newPath("run")
]

it.live("ORS and --base-url go through the proxy, but not to loopback", () =>
  Effect.gen(function* () {
    const { url } = yield* soakServer({ tasks: 1, share: 0, resultLength: 1 })
    const { run, seen } = yield* proxyTo(url)
    expect((yield* run(evaluating(url, url.replace("127.0.0.1", "localhost")))).stdout).toContain("8 finished")
    expect(seen).toEqual(new Set())
    expect((yield* run(evaluating("http://gym.test", "http://model.test/v1"))).stdout).toContain("8 finished")
    expect(seen).toEqual(new Set(["gym.test", "model.test"].map((host) => `${host} Basic ${btoa("me:fake-password")}`)))
  })
)

it.live(
  "https and the hub are tunnelled, a slow proxy is waited for, and a refusal does not show the proxy's password",
  () =>
    Effect.gen(function* () {
      const { run, seen } = yield* proxyTo("", 2500)
      const hub = { HF_ENDPOINT: "https://hub.test", HF_HUB_OFFLINE: "0", HF_HOME: newPath("hub"), HF_TOKEN: undefined }
      const results = yield* Effect.all(
        [
          run(["tools", "--env", "https://gym.test"]),
          run(
            [
              "eval",
              "--env",
              (yield* soakServer({ tasks: 1, share: 0, resultLength: 1 })).url,
              "--model",
              "a/b",
              "--out",
              newPath("run")
            ],
            hub
          )
        ],
        { concurrency: 2 }
      )
      expect(seen).toEqual(new Set(["CONNECT gym.test:443", "CONNECT hub.test:443"]))
      expect(results.map(({ status, stderr }) => [status, stderr.includes("fake-password")])).toEqual([
        [1, false],
        [1, false]
      ])
    })
)

it.effect("NO_PROXY covers subdomains, and a proxy that cannot be used is warned of", () =>
  Effect.gen(function* () {
    const read = (values) => logsOf(Effect.provide(proxyEnv, ConfigProvider.layer(ConfigProvider.fromUnknown(values))))
    const [variables] = yield* read({ HTTPS_PROXY: "proxy.test:3128", NO_PROXY: "corp.test, 10.0.0.1" })
    expect(variables).toEqual({
      HTTPS_PROXY: "http://proxy.test:3128/",
      NO_PROXY: expect.stringMatching(/^localhost,.*,corp\.test,\.corp\.test,10\.0\.0\.1$/)
    })
    expect(yield* read({ HTTP_PROXY: "proxy.test", no_proxy: "*" })).toEqual([undefined, []])
    expect(yield* read({ HTTP_PROXY: "socks5://me:fake@proxy.test" })).toEqual([
      undefined,
      ["HTTP_PROXY is not the URL of an http or https proxy, so it is not used."]
    ])
  })
)
