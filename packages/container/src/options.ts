/** What a user may ask for, checked so that none of it can become a flag, and turned into `create`'s arguments. */
import { InputError } from "@effect-grpo/core"
import { count, type Credentials, milliseconds } from "@effect-grpo/core/internal"
import { type Duration, Effect, Record, Redacted } from "effect"
import { resolve } from "node:path"

/** The image, and how its containers are run. */
export interface Options extends Credentials {
  readonly image: string
  /** Where the server listens inside the container. Default: 8080. */
  readonly port?: number | undefined
  /** The loopback port to publish it on. Default: a free one. */
  readonly hostPort?: number | undefined
  /** Default: `missing`. */
  readonly pull?: "missing" | "always" | "never" | undefined
  /** The engine's command. Default: `EFFECT_GRPO_ENGINE`, else the first of `docker` and `podman` that answers. */
  readonly engine?: string | undefined
  /** A kept container of this name is reused. Replicas are NAME-1, NAME-2 and so on. */
  readonly name?: string | undefined
  /** Leave the container running, for the next run with the same `name`. Default: false. */
  readonly keep?: boolean | undefined
  /** They show in the process list while the container is created. */
  readonly variables?: Readonly<Record<string, string>> | undefined
  /** They reach the engine's command through its environment, and are removed from errors and logs. */
  readonly secretVariables?: Readonly<Record<string, Redacted.Redacted>> | undefined
  /** Each as `SOURCE:TARGET[:OPTIONS]`. */
  readonly volumes?: ReadonlyArray<string> | undefined
  /** Such as `4g`. */
  readonly memory?: string | undefined
  readonly cpus?: number | undefined
  /** Such as `linux/amd64`. */
  readonly platform?: string | undefined
  /** Replaces the image's own command. */
  readonly command?: ReadonlyArray<string> | undefined
  /** More flags for `create`, each in one piece, such as `--gpus=all`. */
  readonly extraArguments?: ReadonlyArray<string> | undefined
  /** Default: `/health`. */
  readonly healthPath?: string | undefined
  /** Default: 180 seconds. */
  readonly healthDeadline?: Duration.Input | undefined
  /** Default: 1. */
  readonly replicas?: number | undefined
  /** Default: no limit. */
  readonly sessionsPerContainer?: number | undefined
  /** Sessions of one task in one container. Default: no limit. */
  readonly sessionsPerTask?: number | undefined
  /** For each replica. Default: 3. */
  readonly maxRestarts?: number | undefined
}

export interface Settings {
  readonly port: number
  readonly healthPath: string
  /** In milliseconds. */
  readonly healthDeadline: number
  readonly replicas: number
  readonly sessionsPerContainer: number
  readonly sessionsPerTask: number
  readonly maxRestarts: number
  /** What makes the container what it is, less its name and labels. The image and its command come last. */
  readonly createArguments: ReadonlyArray<string>
  readonly secretVariables: Readonly<Record<string, string>>
}

const isPort = (port: number): boolean => Number.isInteger(port) && port >= 1 && port <= 65535
const isVariable = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name)
/** Set for the engine's command, these would redirect it. */
const steersTheEngine = /^(?:PATH|HOME|(?:DOCKER|CONTAINERS?|PODMAN|XDG|LD|DYLD)_.*)$/

/** Each is a problem, its remedy and whether it holds. No message quotes a value, which may be a misplaced secret. */
const problems = (options: Options): ReadonlyArray<readonly [string, string, boolean]> => {
  const { cpus = 1, extraArguments = [], hostPort, image, maxRestarts = 0, name, port = 8080, replicas = 1 } = options
  const { command = [], healthPath = "/", keep, memory = "1", platform = "a", pull = "missing", volumes = [] } = options
  const { secretVariables = {}, variables = {} } = options
  const texts = [...command, ...extraArguments, ...volumes, ...Object.values(variables)]
  const secrets = Object.values(secretVariables)
  return [
    ["The image's name is not valid.", "Write it like ghcr.io/owner/name:tag.", !/^[A-Za-z\d][\w.:/@-]*$/.test(image)],
    ["The engine's command is empty.", "Give docker, podman or a path.", options.engine === ""],
    [
      "The container's name is not valid.",
      "Use two or more letters, digits, dots, dashes and underscores, starting with a letter or digit.",
      !/^[A-Za-z\d][\w.-]+$/.test(name ?? "none")
    ],
    [
      "A kept container needs a name.",
      "Give it one, by which the next run finds it.",
      keep === true && name === undefined
    ],
    ["A port is not valid.", "Give a whole number from 1 to 65535.", !isPort(port) || !isPort(hostPort ?? 1)],
    ["Replicas cannot share a host port.", "Leave the host port out.", hostPort !== undefined && replicas > 1],
    ["The pull policy is not known.", "Use missing, always or never.", !["missing", "always", "never"].includes(pull)],
    [
      "A variable's name is not valid.",
      "Use letters, digits and underscores.",
      !Object.keys({ ...variables, ...secretVariables }).every(isVariable)
    ],
    [
      "A secret variable has a name that the engine's command reads itself.",
      "Rename it, or make it a plain variable.",
      Object.keys(secretVariables).some((key) => steersTheEngine.test(key))
    ],
    [
      "A secret variable is not Redacted text.",
      "Wrap each value with Redacted.make.",
      !secrets.every((secret) => Redacted.isRedacted(secret) && !Redacted.value(secret).includes("\0"))
    ],
    ["A setting holds a NUL character.", "Remove it.", texts.some((text) => text.includes("\0"))],
    ["A volume has no target.", "Write it like ./data:/data:ro.", !volumes.every((volume) => /^.+:\/./.test(volume))],
    ["The memory limit is not valid.", "Write it like 512m or 4g.", !/^\d+(?:\.\d+)?[kmgt]?b?$/i.test(memory)],
    ["The CPU limit is not valid.", "Give a number above 0.", !(cpus > 0 && Number.isFinite(cpus))],
    ["The platform is not valid.", "Write it like linux/amd64.", !/^\w[\w./-]*$/.test(platform)],
    [
      "An extra argument is not a flag.",
      "Write each in one piece, like --gpus=all.",
      !extraArguments.every((flag) => /^--?[A-Za-z]/.test(flag))
    ],
    ["The health path is not valid.", "Write it like /health.", !/^\/[!-~]*$/.test(healthPath)],
    [
      "The limit on restarts is not valid.",
      "Give a whole number of at least 0.",
      !Number.isSafeInteger(maxRestarts) || maxRestarts < 0
    ]
  ]
}

const flag = (name: string, value: string | number | undefined): ReadonlyArray<string> =>
  value === undefined ? [] : [`--${name}=${value}`]

/** Older engines take only an absolute source. */
const absolute = (volume: string): string => volume.replace(/^\.[^:]*/, (source) => resolve(source))

export const resolveOptions = Effect.fnUntraced(function* (options: Options): Effect.fn.Return<Settings, InputError> {
  const [message, remedy] = problems(options).find(([, , holds]) => holds) ?? []
  if (message !== undefined) return yield* new InputError({ message, remedy: remedy! })
  const { port = 8080, secretVariables = {}, variables = {}, volumes = [] } = options
  const unlimited = Number.MAX_SAFE_INTEGER
  return {
    port,
    healthPath: options.healthPath ?? "/health",
    healthDeadline: yield* milliseconds("healthDeadline", options.healthDeadline ?? "180 seconds"),
    replicas: yield* count("replicas", options.replicas ?? 1),
    sessionsPerContainer: yield* count("sessionsPerContainer", options.sessionsPerContainer ?? unlimited),
    sessionsPerTask: yield* count("sessionsPerTask", options.sessionsPerTask ?? unlimited),
    maxRestarts: options.maxRestarts ?? 3,
    secretVariables: Record.map(secretVariables, Redacted.value),
    createArguments: [
      "--pull=never",
      `--publish=127.0.0.1:${options.hostPort ?? ""}:${port}`,
      ...Object.entries(variables)
        .map(([name, value]) => `--env=${name}=${value}`)
        .sort(),
      ...Object.keys(secretVariables)
        .map((name) => `--env=${name}`)
        .sort(),
      ...volumes.flatMap((volume) => flag("volume", absolute(volume))),
      ...flag("memory", options.memory),
      ...flag("cpus", options.cpus),
      ...flag("platform", options.platform),
      ...(options.extraArguments ?? []),
      "--",
      options.image,
      ...(options.command ?? [])
    ]
  }
})
