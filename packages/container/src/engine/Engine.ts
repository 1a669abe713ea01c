/** The few things that are asked of Docker or Podman, in the words that both understand. Names follow `--`. */
import { ContainerError } from "@effect-grpo/core"
import { harmless, nullish, type Scrub } from "@effect-grpo/core/internal"
import { Effect, Schema } from "effect"
import { type Output, run, type RunOptions } from "./command.ts"
import { explain } from "./failures.ts"

type Answer<A> = Effect.Effect<A, ContainerError>

const Inspected = Schema.Struct({
  Id: Schema.String,
  Name: Schema.String,
  State: Schema.Struct({
    Status: Schema.String,
    Running: Schema.Boolean,
    ExitCode: Schema.Int,
    OOMKilled: nullish(Schema.Boolean)
  }),
  // `Env` holds the secret variables. It must never be logged.
  Config: Schema.Struct({
    Labels: nullish(Schema.Record(Schema.String, Schema.String)),
    Env: nullish(Schema.Array(Schema.String))
  }),
  NetworkSettings: Schema.Struct({
    Ports: nullish(
      Schema.Record(Schema.String, Schema.NullOr(Schema.Array(Schema.Struct({ HostPort: Schema.String }))))
    )
  })
})
export type Inspected = typeof Inspected.Type

const Image = Schema.Struct({ Id: Schema.String, Os: nullish(Schema.String), Architecture: nullish(Schema.String) })
export type Image = typeof Image.Type

const logLines = 200
const longestLogLine = 2000

export class Engine {
  readonly command: string
  readonly scrub: Scrub

  constructor(command: string, scrub: Scrub) {
    this.command = command
    this.scrub = scrub
  }

  /** Undefined when the engine does not have it. */
  image(name: string): Answer<Image | undefined> {
    return this.#inspect("image", name, Image)
  }

  /** Undefined when there is none. An engine also matches the start of an id. */
  container(idOrName: string): Answer<Inspected | undefined> {
    return this.#inspect("container", idOrName, Inspected)
  }

  pull(name: string, platform: string | undefined, onLine: (line: string) => void): Answer<unknown> {
    return this.#succeed(["pull", ...(platform ? [`--platform=${platform}`] : []), "--", name], { onLine })
  }

  /** Gives the id. */
  create(args: ReadonlyArray<string>, variables: Readonly<Record<string, string>>): Answer<string> {
    return Effect.map(this.#succeed(["create", ...args], { variables }), ({ stdout }) =>
      stdout.trim().split("\n").at(-1)!
    )
  }

  start(id: string): Answer<unknown> {
    return this.#succeed(["start", "--", id])
  }

  /** The ids of the containers, running or not, with a label `key` or `key=value`. */
  labelled(label: string): Answer<ReadonlyArray<string>> {
    return Effect.map(
      this.#succeed(["ps", "--all", "--quiet", "--no-trunc", `--filter=label=${label}`]),
      ({ stdout }) => stdout.match(/^[\da-f]+$/gm) ?? []
    )
  }

  /**
   * One at a time, since Podman 4 removes none of a list in which one is missing, and reports success. Killed first,
   * since Podman otherwise waits ten seconds for a server that ignores SIGTERM. Callers look at what is left.
   */
  remove(id: string): Effect.Effect<unknown> {
    return Effect.andThen(
      run(this.command, ["kill", "--", id]),
      run(this.command, ["rm", "--force", "--volumes", "--", id])
    )
  }

  /** The last lines of both streams, which only their timestamps can put in order. Empty if they cannot be read. */
  logs(id: string): Effect.Effect<ReadonlyArray<string>> {
    const stampOf = (line: string): string => line.slice(0, line.indexOf(" ") + 1)
    return this.#succeed(["logs", "--timestamps", `--tail=${logLines}`, "--", id]).pipe(
      Effect.map(({ stderr, stdout }) => {
        const lines = `${stdout}\n${stderr}`.split("\n").filter((line) => line !== "")
        lines.sort((a, b) => Number(stampOf(a) > stampOf(b)) - Number(stampOf(a) < stampOf(b)))
        const text = lines.map((line) => line.slice(stampOf(line).length)).join("\n")
        // Twice, since removing terminal codes could join the pieces of a secret, or take a part of one.
        const plain = harmless(this.scrub(text))
        return text === ""
          ? []
          : this.scrub(plain)
              .split("\n")
              .slice(-logLines)
              .map((line) => line.slice(0, longestLogLine))
      }),
      Effect.orElseSucceed(() => [])
    )
  }

  #succeed(args: readonly [string, ...Array<string>], options?: RunOptions): Answer<Output> {
    return Effect.filterOrFail(
      run(this.command, args, options),
      ({ status }) => status === 0,
      ({ spawnError, stderr }) => explain(this.command, args[0], this.scrub(spawnError ?? stderr))
    )
  }

  #inspect<A>(kind: string, name: string, schema: Schema.Codec<A, unknown>): Answer<A | undefined> {
    return Effect.flatMap(run(this.command, [kind, "inspect", "--", name]), ({ status, stderr, stdout }) => {
      if (status !== 0) {
        const isAbsent = /no such (?:image|container|object)|image not known/i.test(stderr)
        return isAbsent ? Effect.undefined : Effect.fail(explain(this.command, `${kind} inspect`, this.scrub(stderr)))
      }
      return Schema.decodeEffect(Schema.fromJsonString(Schema.Array(schema)))(stdout).pipe(
        Effect.map(([first]) => first),
        // The parser's error could quote the container's variables.
        Effect.mapError(
          () =>
            new ContainerError({
              reason: "EngineFailed",
              message: `\`${this.command} ${kind} inspect\` did not print what Docker and Podman do.`,
              remedy: "Use Docker 20.10 or Podman 4, or later."
            })
        )
      )
    })
  }
}
