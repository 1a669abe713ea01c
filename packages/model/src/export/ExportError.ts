import { Schema } from "effect"

/** An export could not be written, would overwrite something, or has a value that its dtype cannot hold. */
export class ExportError extends Schema.TaggedError<ExportError>()("ExportError", {
  reason: Schema.Literals(["Exists", "Io", "NotFinite"]),
  message: Schema.String,
  remedy: Schema.String
}) {}
