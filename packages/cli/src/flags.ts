/** The groups of flags that commands share. A flag that is not given is undefined, so the library's default applies. */
import { expandHome } from "@effect-grpo/core/internal"
import { Option, Schema } from "effect"
import { Argument, Flag } from "effect/cli"

export const maybe = <A>(flag: Flag.Flag<A>, description: string): Flag.Flag<A | undefined> =>
  flag.pipe(Flag.withDescription(description), Flag.optional, Flag.map(Option.getOrUndefined))

export const toggle = (name: string, description: string): Flag.Flag<boolean> =>
  Flag.Boolean(name).pipe(Flag.withDescription(description), Flag.withDefault(false))

/** The placeholder says whether it is a path. */
export const text = (name: string, placeholder: string): Flag.Flag<string> =>
  Flag.String(name).pipe(
    Flag.withMetavar(placeholder),
    Flag.filter(
      (value) => value !== "",
      () => placeholder
    ),
    Flag.map((value) => (/DIR|FILE|SOURCE|COMMAND/.test(placeholder) ? expandHome(value) : value))
  )

/** In milliseconds. */
export const seconds = (name: string): Flag.Flag<number> =>
  Flag.Finite(name).pipe(
    Flag.withMetavar("SECONDS"),
    Flag.filter(
      (value) => value > 0,
      () => "a number of seconds above 0"
    ),
    Flag.map((value) => 1000 * value)
  )

const required = (name: string, placeholder: string, description: string): Flag.Flag<string> =>
  Flag.withDescription(text(name, placeholder), `${description} (required)`)

const list = (name: string): Flag.Flag<Array<string>> =>
  Flag.map(text(name, "LIST"), (items) => items.split(",").map((item) => item.trim()))

const readObject = Schema.decodeOption(Schema.fromJsonString(Schema.Record(Schema.String, Schema.Unknown)))

export const jsonObject = (name: string): Flag.Flag<Readonly<Record<string, unknown>>> =>
  Flag.filterMap(text(name, "JSON"), readObject, () => "a JSON object")

export type Values<Flags> = { readonly [Name in keyof Flags]: Flags[Name] extends Flag.Flag<infer A> ? A : never }

/** `config/expand.ts` has turned its contents into flags before a command runs. */
export const config = Argument.String("config").pipe(
  Argument.withDescription("A YAML or JSON file whose keys are flags. A flag takes precedence over it"),
  Argument.optional
)

export const source = {
  model: required("model", "ID|DIR", "A hub id, or a folder that transformers saved"),
  revision: maybe(text("revision", "NAME"), "The hub model's branch, tag or commit (default: main)")
}
export const resume = toggle("resume", "Continue the run in --out from its last checkpoint, with its settings")
export const out = required("out", "DIR", "A new folder for the run")
export const data = required("data", "FILE", "A JSON Lines, JSON, CSV or Parquet file, or a folder of them")

export const discovery = {
  envName: maybe(text("env-name", "NAME"), "Which environment on the server (default: its first)"),
  split: maybe(text("split", "NAME"), "Which split (default: train)"),
  numTasks: maybe(Flag.Int("num-tasks"), "Use the first n tasks"),
  indices: maybe(
    list("indices").pipe(
      Flag.filter(
        (items) => items.every((item) => /^\d+$/.test(item)),
        () => "task numbers with commas between them, such as 0,2"
      ),
      Flag.map((items) => items.map(Number))
    ),
    "Use exactly these tasks, such as 0,2"
  ),
  discoverTaskTools: maybe(
    Flag.Boolean("discover-task-tools"),
    "Offer each task's own tools (default); --no-discover-task-tools offers only the shared ones"
  ),
  taskToolsDiscoveryIndex: maybe(Flag.Int("task-tools-discovery-index"), "Offer this task's tools in every episode")
}

export const adapter = maybe(text("adapter", "DIR"), "Start from this adapter, with its rank, alpha and targets")

export const thinking = maybe(
  Flag.Boolean("thinking"),
  "Let the model reason before it answers; --no-thinking does not (default: what its chat template does)"
)

export const lora = {
  r: maybe(Flag.Int("lora-r"), "LoRA's rank (default: 16)"),
  alpha: maybe(Flag.Finite("lora-alpha"), "LoRA's alpha (default: the rank)"),
  targets: maybe(list("lora-targets"), "Projections to adapt, such as q_proj,v_proj (default: all in the decoder)")
}

const gibibytes = (name: string): Flag.Flag<number> =>
  Flag.Finite(name).pipe(
    Flag.withMetavar("GIB"),
    Flag.map((amount) => amount * 2 ** 30)
  )

export const memory = {
  contextLength: maybe(Flag.Int("context-length"), "Tokens in a sequence, prompt included (default: as many as fit)"),
  memoryBytes: maybe(gibibytes("device-memory"), "The memory to plan for (default: nine tenths of the device's)"),
  activationBytes: maybe(
    gibibytes("activation-memory"),
    "Memory for activations that are kept instead of recomputed (default: on a GPU, all that is spare)"
  )
}

export const compute = {
  device: maybe(
    text("device", "gpu|cpu|INDEX|NAME"),
    "The device to run on, as doctor lists them (default: a GPU if there is one, else the CPU)"
  ),
  precision: maybe(
    Flag.Literals("precision", ["auto", "f32", "mixed"]),
    "mixed multiplies in f16 on a GPU's matrix units (default: auto, which takes it where it is right and faster)"
  ),
  quantize: maybe(
    Flag.Literals("quantize", ["none", "q8", "nf4"]),
    "Hold the frozen projections in 8.5 or 4.5 bits (default: none, or as in the run whose adapter is tried)"
  )
}
