/** Chooses the engine's command, and checks that its containers' ports would be on this machine. */
import { ContainerError } from "@effect-grpo/core"
import { nullish, quote, variable } from "@effect-grpo/core/internal"
import { Effect, Option, Result, Schema } from "effect"
import { run } from "./command.ts"
import { explain } from "./failures.ts"

/** A container engine that answers. */
export interface EngineInfo {
  /** Such as `docker` or `podman`. */
  readonly command: string
  readonly version: string
}

const Versioned = Schema.Struct({ Version: Schema.String })
const Version = Schema.fromJsonString(Schema.Struct({ Client: Versioned, Server: nullish(Versioned) }))
const Contexts = Schema.fromJsonString(
  Schema.NonEmptyArray(Schema.Struct({ Endpoints: Schema.Struct({ docker: Schema.Struct({ Host: Schema.String }) }) }))
)

/** Docker's context already reflects `DOCKER_HOST`, and reading it contacts nothing. */
const engineAddress = (command: string): Effect.Effect<string | undefined> =>
  Effect.flatMap(run(command, ["context", "inspect"]), ({ stdout }) =>
    Option.match(Schema.decodeOption(Contexts)(stdout), {
      onSome: ([context]) => Effect.succeed(context.Endpoints.docker.Host),
      onNone: () => variable(command.includes("podman") ? "CONTAINER_HOST" : "DOCKER_HOST")
    })
  )

/** The other machine's name, if that is where the engine is. */
export const remoteHost = (address = ""): string | undefined => {
  if (/^(?:unix|npipe|fd):/.test(address)) return undefined
  const host = URL.parse(address.includes("://") ? address : `tcp://${address}`)?.hostname ?? ""
  return /^(?:|localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/.test(host) ? undefined : host
}

const noEngine = (commands: ReadonlyArray<string>): ContainerError =>
  new ContainerError({
    reason: "NoEngine",
    message: `There is no container engine: ${commands.join(" or ")} cannot be run.`,
    remedy: "Install Docker or Podman, or run the environment yourself and give its URL."
  })

const check = Effect.fnUntraced(function* (command: string): Effect.fn.Return<EngineInfo, ContainerError> {
  if ((yield* run(command, ["--version"])).spawnError) return yield* noEngine([command])
  const host = remoteHost(yield* engineAddress(command))
  if (host !== undefined) {
    return yield* new ContainerError({
      reason: "RemoteEngine",
      message: `${command} drives an engine on ${quote(host)}. A container is published only on that machine's loopback, which cannot be reached from here.`,
      remedy:
        "Use a local engine, or start the container there yourself, forward its port with ssh -L, and give that URL."
    })
  }
  const { status, stderr, stdout } = yield* run(command, ["version", "--format", "{{json .}}"])
  const version = Option.getOrUndefined(Schema.decodeOption(Version)(stdout))
  if (status !== 0 || version === undefined) return yield* explain(command, "version", stderr)
  return { command, version: quote((version.Server ?? version.Client).Version) }
})

/** `wanted`, else `EFFECT_GRPO_ENGINE`, else the first of Docker and Podman that answers. */
export const findEngine = Effect.fnUntraced(function* (wanted?: string): Effect.fn.Return<EngineInfo, ContainerError> {
  const chosen = wanted ?? (yield* variable("EFFECT_GRPO_ENGINE"))
  if (chosen !== undefined) return yield* check(chosen)
  const docker = yield* Effect.result(check("docker"))
  if (Result.isSuccess(docker)) return docker.success
  const isInstalled = docker.failure.reason !== "NoEngine"
  // Someone who has pointed Docker at an engine does not mean another.
  if (isInstalled && (docker.failure.reason === "RemoteEngine" || (yield* variable("DOCKER_HOST"))))
    return yield* docker.failure
  return yield* Effect.mapError(check("podman"), (error) => {
    if (isInstalled) return docker.failure
    return error.reason === "NoEngine" ? noEngine(["docker", "podman"]) : error
  })
})
