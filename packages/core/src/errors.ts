/** Every failure is a tagged value: `message` says what failed, and `remedy` says in one line what to do. */
import { Schema } from "effect"

const explained = { message: Schema.String, remedy: Schema.String }

/** The environment could not be reached or set up. A tool that raises is a `ToolResult`, never this. */
export class EnvironmentError extends Schema.TaggedError<EnvironmentError>()("EnvironmentError", {
  reason: Schema.Literals([
    "Unreachable",
    "Unauthorized",
    "NotFound",
    "Refused",
    "Protocol",
    "TooLarge",
    "Setup",
    "NotScorable",
    "Outage"
  ]),
  ...explained
}) {}

/** A model's files could not be found, fetched or read. */
export class ModelFilesError extends Schema.TaggedError<ModelFilesError>()("ModelFilesError", {
  reason: Schema.Literals(["NotFound", "Unauthorized", "Offline", "Network", "Io"]),
  ...explained
}) {}

/** A config, a weights file or a saved state was read, and cannot be used. */
export class ModelFormatError extends Schema.TaggedError<ModelFormatError>()("ModelFormatError", {
  reason: Schema.Literals(["Truncated", "Malformed", "Unsupported"]),
  ...explained
}) {}

/** LoRA settings or a saved adapter do not fit the model. */
export class AdapterError extends Schema.TaggedError<AdapterError>()("AdapterError", {
  reason: Schema.Literals(["UnknownTarget", "NotFound", "Mismatch", "Unsupported"]),
  ...explained
}) {}

/** An export could not be written, would overwrite something, or has a value that its dtype cannot hold. */
export class ExportError extends Schema.TaggedError<ExportError>()("ExportError", {
  reason: Schema.Literals(["Exists", "Io", "NotFinite"]),
  ...explained
}) {}

/** The tokenizer or the chat template cannot be loaded, or rejects a conversation. */
export class ChatError extends Schema.TaggedError<ChatError>()("ChatError", {
  reason: Schema.Literals(["Tokenizer", "Template"]),
  ...explained
}) {}

/** A sequence of `tokens` tokens does not fit the model's context of `limit`. */
export class ContextOverflow extends Schema.TaggedError<ContextOverflow>()("ContextOverflow", {
  tokens: Schema.Int,
  limit: Schema.Int,
  ...explained
}) {}

/** The device is missing, or could not do what was asked. */
export class ComputeError extends Schema.TaggedError<ComputeError>()("ComputeError", {
  reason: Schema.Literals(["NoDevice", "DeviceLost", "OutOfMemory", "TooLarge", "Internal"]),
  ...explained
}) {}

/** A run could not be written, would overwrite another, or cannot be resumed. */
export class RunStoreError extends Schema.TaggedError<RunStoreError>()("RunStoreError", {
  reason: Schema.Literals(["Exists", "Io", "Changed", "Damaged"]),
  ...explained
}) {}

/** A setting, an argument or a row of data is not valid. */
export class InputError extends Schema.TaggedError<InputError>()("InputError", explained) {}

/** A container engine is missing or refused, or the container did not come up. */
export class ContainerError extends Schema.TaggedError<ContainerError>()("ContainerError", {
  reason: Schema.Literals([
    "NoEngine",
    "EngineUnreachable",
    "NotPermitted",
    "RemoteEngine",
    "ImageNotFound",
    "PullDenied",
    "PullFailed",
    "PortTaken",
    "NameTaken",
    "Exited",
    "Unhealthy",
    "EngineFailed"
  ]),
  ...explained,
  /** For `Exited` and `Unhealthy`: null while the container was still running. */
  exitCode: Schema.optionalKey(Schema.NullOr(Schema.Int)),
  /** For `Exited` and `Unhealthy`: the last 200 lines, without secrets. */
  logs: Schema.optionalKey(Schema.Array(Schema.String))
}) {}

/** A cluster's database or workers cannot be used. A worker that is merely lost is never this. */
export class ClusterError extends Schema.TaggedError<ClusterError>()("ClusterError", {
  reason: Schema.Literals(["NotInstalled", "Database", "Unauthorized", "Listen", "WorkerFailed"]),
  ...explained
}) {}

/** A model behind an API gave no answer. `Unauthorized` ends the run; the others fail only their episode. */
export class LanguageModelError extends Schema.TaggedError<LanguageModelError>()("LanguageModelError", {
  reason: Schema.Literals(["Unauthorized", "Refused", "Unavailable"]),
  ...explained
}) {}
