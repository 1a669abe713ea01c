/** Whether a container's server answers. Over HTTP, since Docker accepts connections before anything listens. */
import { ContainerError } from "@effect-grpo/core"
import { Clock, Duration, Effect, Redacted } from "effect"
import { get } from "node:http"
import type { Engine, Inspected } from "./engine/Engine.ts"
import type { Settings } from "./options.ts"

export interface HealthCheck {
  readonly engine: Engine
  readonly settings: Settings
  readonly apiKey: Redacted.Redacted | null | undefined
}

const longestAnswer = 5000

/** The status of one request, or undefined when none came. */
export const healthStatus = ({ apiKey, settings }: HealthCheck, url: string): Effect.Effect<number | undefined> =>
  Effect.callback<number | undefined>((resume, signal) => {
    const headers = apiKey ? { "x-api-key": Redacted.value(apiKey) } : {}
    get(url + settings.healthPath, { agent: false, headers, signal }, (response) => {
      response.destroy()
      resume(Effect.succeed(response.statusCode))
    }).on("error", () => resume(Effect.undefined))
  }).pipe(
    Effect.timeoutOrElse({ duration: Math.min(longestAnswer, settings.healthDeadline), orElse: () => Effect.undefined })
  )

export const isHealthy = (status: number | undefined): boolean => status !== undefined && status >= 200 && status < 300

/** `container` is undefined when someone has removed it. */
export const exited = (engine: Engine, id: string, container: Inspected | undefined): Effect.Effect<ContainerError> =>
  Effect.map(engine.logs(id), (logs) => {
    const { ExitCode: exitCode = null, OOMKilled: outOfMemory } = container?.State ?? {}
    const how =
      exitCode === null ? "was removed" : `exited with code ${exitCode}${outOfMemory ? ", out of memory" : ""}`
    const remedy = outOfMemory ? "Raise its memory limit." : "Read its log, and check its command and variables."
    return new ContainerError({
      reason: "Exited",
      message: `The container ${id.slice(0, 12)} ${how}.`,
      remedy,
      exitCode,
      logs
    })
  })

/** Waits until the container answers, and gives its URL. */
export const awaitHealth = Effect.fnUntraced(function* (
  check: HealthCheck,
  id: string
): Effect.fn.Return<string, ContainerError> {
  const { engine, settings } = check
  const end = (yield* Clock.currentTimeMillis) + settings.healthDeadline
  for (let pause = 100; ; pause = Math.min(1000, 2 * pause)) {
    // The state comes first: Podman still lists the port of a container that has exited.
    const container = yield* engine.container(id)
    if (!container?.State.Running) return yield* Effect.flatMap(exited(engine, id, container), Effect.fail)
    const hostPort = container.NetworkSettings.Ports?.[`${settings.port}/tcp`]?.[0]?.HostPort
    if (hostPort === undefined || !/^\d+$/.test(hostPort)) {
      return yield* new ContainerError({
        reason: "EngineFailed",
        message: `The engine did not publish the container's port ${settings.port}.`,
        remedy: "Leave out any extra argument that changes its network."
      })
    }
    const url = `http://127.0.0.1:${hostPort}`
    const status = yield* healthStatus(check, url)
    if (isHealthy(status)) return url
    if ((yield* Clock.currentTimeMillis) >= end) {
      const time = Duration.format(Duration.millis(settings.healthDeadline))
      return yield* new ContainerError({
        reason: "Unhealthy",
        message: engine.scrub(
          `The container ${id.slice(0, 12)} was not healthy within ${time}: GET ${settings.healthPath} ${status ? `answered ${status}` : "had no answer"}.`
        ),
        remedy: `Check that its server listens on 0.0.0.0:${settings.port}, or allow it more time.`,
        exitCode: null,
        logs: yield* engine.logs(id)
      })
    }
    yield* Effect.sleep(pause)
  }
})
