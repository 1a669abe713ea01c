import { Schema } from "effect"

/** A field that is unset. ORS peers send either an explicit null or nothing. */
export const nullish = <S extends Schema.Constraint>(schema: S): Schema.optionalKey<Schema.NullOr<S>> =>
  Schema.optionalKey(Schema.NullOr(schema))
