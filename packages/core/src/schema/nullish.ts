import { Schema } from "effect"

/** A field of outside JSON that is unset. Writers give either an explicit null or nothing. */
export const nullish = <S extends Schema.Top>(schema: S): Schema.optional<Schema.NullOr<S>> =>
  Schema.optional(Schema.NullOr(schema))
