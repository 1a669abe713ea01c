import { expect, it } from "@effect/vitest"
import { Effect, Redacted, Result } from "effect"
import { resolve } from "node:path"
import { seeded } from "../../../test/support/random.ts"
import { resolveOptions } from "../src/options.ts"

const token = Redacted.make("fake-secret")

it.effect("publishes on loopback, and names a secret variable without its value", () =>
  Effect.map(
    resolveOptions({
      image: "env:1",
      variables: { A: "x y" },
      secretVariables: { TOKEN: token },
      volumes: ["./data:/data:ro"],
      memory: "4g",
      cpus: 2,
      extraArguments: ["--gpus=all"],
      command: ["--fast"]
    }),
    ({ createArguments, secretVariables }) => {
      expect(createArguments).toEqual([
        "--pull=never",
        "--publish=127.0.0.1::8080",
        "--env=A=x y",
        "--env=TOKEN",
        `--volume=${resolve("data")}:/data:ro`,
        "--memory=4g",
        "--cpus=2",
        "--gpus=all",
        "--",
        "env:1",
        "--fast"
      ])
      expect(secretVariables).toEqual({ TOKEN: "fake-secret" })
    }
  )
)

it.effect.each([
  { image: "--privileged" },
  { image: "" },
  { name: "-v" },
  { keep: true },
  { port: 0 },
  { hostPort: 8080, replicas: 2 },
  { replicas: 0 },
  { variables: { "A*": "fake-secret" } },
  { secretVariables: { DOCKER_HOST: token } },
  { secretVariables: { TOKEN: "fake-secret" } },
  { volumes: ["data"] },
  { memory: "lots" },
  { extraArguments: ["--gpus", "all"] },
  { extraArguments: ["--"] },
  { healthPath: "@host.test/" },
  { healthDeadline: 0 },
  { maxRestarts: -1 }
])("refuses %j", (options) =>
  Effect.map(Effect.flip(resolveOptions({ image: "env", ...options })), (error) => {
    expect(error._tag).toBe("InputError")
    expect(JSON.stringify(error)).not.toContain("fake-secret")
  })
)

it("no text becomes a flag of its own", () => {
  const random = seeded(1)
  const text = () =>
    Array.from({ length: random.int(1, 4) }, () =>
      random.pick(["a", "a", "1", "-", "--rm", " ", "=", ":/x", "\n", "\0"])
    ).join("")
  let accepted = 0
  for (let round = 0; round < 2000; round++) {
    const options = random.pick([
      { image: text() },
      { platform: text() },
      { memory: text() },
      { volumes: [text()] },
      { variables: { [text()]: text() } }
    ])
    const result = Effect.runSync(Effect.result(resolveOptions({ image: "env", ...options })))
    if (Result.isFailure(result)) continue
    accepted++
    const { createArguments } = result.success
    for (const flag of createArguments.slice(0, -2))
      expect(flag).toMatch(/^--(?:pull|publish|env|volume|memory|platform)=/)
    expect(createArguments.slice(-2)).toEqual(["--", expect.stringMatching(/^\w\S*$/)])
    expect(createArguments.join()).not.toContain("\0")
  }
  expect(accepted).toBeGreaterThan(100)
})
