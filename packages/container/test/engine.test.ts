import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect } from "effect"
import { Container } from "effect-grpo/container"
import { spawnSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { newPath } from "../../../test/support/cli.ts"
import { explain } from "../src/engine/failures.ts"
import { remoteHost } from "../src/engine/find.ts"
import { layerCounter } from "../src/image.ts"
import { describeProcess, hasEnded } from "../src/owner.ts"

// What Docker 20.10.24 and Podman 4.3.1 printed, with shorter addresses and ids.
it.each([
  [
    "EngineUnreachable",
    "version",
    "Cannot connect to the Docker daemon at unix:///d.sock. Is the docker daemon running?"
  ],
  [
    "EngineUnreachable",
    "version",
    "Cannot connect to Podman. Please verify your connection\nError: unable to connect to Podman socket"
  ],
  [
    "NotPermitted",
    "version",
    "permission denied while trying to connect to the Docker daemon socket at unix:///d.sock"
  ],
  [
    "ImageNotFound",
    "pull",
    "Error response from daemon: manifest for r/env:2 not found: manifest unknown: manifest unknown"
  ],
  [
    "ImageNotFound",
    "pull",
    "Trying to pull r/env:2...\nError: initializing source docker://r/env:2: reading manifest 2 in r/env: manifest unknown"
  ],
  ["PullDenied", "pull", 'Error response from daemon: Head "http://r/v2/env/manifests/1": no basic auth credentials'],
  [
    "PullDenied",
    "pull",
    "Trying to pull r/env:1...\nError: initializing source docker://r/env:1: unauthorized: authentication required"
  ],
  ["PullFailed", "pull", 'Error response from daemon: Get "http://r/v2/": dial tcp r: connect: connection refused'],
  [
    "NameTaken",
    "create",
    'Error response from daemon: Conflict. The container name "/a1" is already in use by container "97de".'
  ],
  ["NameTaken", "create", 'Error: creating container storage: the container name "a1" is already in use by f62d.'],
  [
    "PortTaken",
    "start",
    "Error response from daemon: driver failed programming external connectivity: Bind for h failed: port is already allocated"
  ],
  [
    "PortTaken",
    "start",
    'Error: unable to start container "8f71": cannot listen on the TCP port: listen tcp4 h: bind: address already in use'
  ],
  [
    "EngineFailed",
    "start",
    'Error response from daemon: failed to create shim task: exec: "/nope": stat /nope: no such file or directory: unknown'
  ]
])("%s: %s says %j", (reason, verb, complaint) => {
  expect(explain("docker", verb, complaint)).toMatchObject({
    reason,
    message: `\`docker ${verb}\` failed: ${complaint.split("\n").at(-1)}`
  })
})

it("counts the layers of either engine's pull", () => {
  const counts = (...lines: Array<string>) => {
    const counter = layerCounter()
    return lines.map((line) => (counter.read(line), Object.values(counter.count()).join("/")))
  }
  expect(
    counts(
      "1: Pulling from env",
      "078556c8b073: Already exists",
      "b3eab3573bb5: Pulling fs layer",
      "b3eab3573bb5: Pull complete"
    )
  ).toEqual(["0/0", "1/1", "1/2", "2/2"])
  expect(counts("Copying blob sha256:b3eab3573bb50e47", "Copying config sha256:92c95ce87d96b7cd")).toEqual([
    "0/1",
    "1/1"
  ])
})

it("tells an engine on another machine from a local one", () => {
  const local = [
    undefined,
    "unix:///run/d.sock",
    "npipe:////./pipe/docker_engine",
    "tcp://127.0.0.1:2375",
    "ssh://core@localhost:50/run/p.sock"
  ]
  expect(local.map(remoteHost)).toEqual(local.map(() => undefined))
  expect(["ssh://me:pw@box.test", "tcp://box.test:2376", "box.test:2375"].map(remoteHost)).toEqual([
    "box.test",
    "box.test",
    "box.test"
  ])
})

it.live("explains an engine that is missing, stopped or remote", () =>
  Effect.gen(function* () {
    const stopped = newPath("engine")
    writeFileSync(stopped, "#!/bin/sh\necho 'Cannot connect to the Docker daemon' >&2\nexit 1\n", { mode: 0o755 })
    const reason = (command: string, variables = {}) =>
      Effect.flip(Container.findEngine(command)).pipe(
        Effect.map((error) => error.reason),
        Effect.provide(ConfigProvider.layer(ConfigProvider.fromUnknown(variables)))
      )
    expect(yield* reason(newPath("absent"))).toBe("NoEngine")
    expect(yield* reason(stopped)).toBe("EngineUnreachable")
    expect(yield* reason(stopped, { DOCKER_HOST: "ssh://box.test" })).toBe("RemoteEngine")
  })
)

it("takes an owner for ended only when that can be told", () => {
  const ended = describeProcess(spawnSync("true").pid)
  const changed = (description: string, at: number) => description.split("|").with(at, "other").join("|")
  expect([hasEnded(describeProcess(), true), hasEnded(ended, true), hasEnded("", false)]).toEqual([false, true, false])
  // Another host, another boot, and another namespace.
  expect([0, 1, 2].map((at) => hasEnded(changed(ended, at), true))).toEqual([false, false, false])
  expect(hasEnded(changed(ended, 1), false)).toBe(true)
  expect(hasEnded(changed(describeProcess(), 4), true)).toBe(process.platform === "linux")
})
