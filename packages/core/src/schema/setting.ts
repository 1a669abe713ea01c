/** How a setting is declared. Its check, its flag, its help and the rules of resuming all come from the declaration. */
import { Effect, Record, Schema } from "effect"

export const withDefault = <S extends Schema.Top>(schema: S, value: S["Encoded"]): Schema.withDecodingDefault<S> =>
  Schema.withDecodingDefault<S>(Effect.succeed(value))(schema)

/** With `mayChange`, it changes no update, and so a resumed run may have another value. */
export const setting = <S extends Schema.Top>(
  schema: S,
  value: S["Encoded"],
  help: string,
  { mayChange = false } = {}
): Schema.withDecodingDefault<S> =>
  withDefault(schema, value).annotateKey({ default: value, description: help, mayChange })

/** One that has no value unless it is given. */
export const optionalSetting = <S extends Schema.Top>(schema: S, help: string): Schema.optional<S> =>
  Schema.optional(schema).annotateKey({ description: help })

export type Declared = Readonly<Record<string, Schema.Top>>

export const aboutSetting = (field: Schema.Top): Schema.Annotations.Key<unknown> =>
  Schema.resolveAnnotationsKey(field) ?? {}

export const defaultsOf = <Fields extends Declared>(fields: Fields): Schema.Struct.Type<Fields> =>
  Record.map(fields, (field) => aboutSetting(field).default) as Schema.Struct.Type<Fields>

export const atLeast = (minimum: number): Schema.Int => Schema.Int.check(Schema.isGreaterThanOrEqualTo(minimum))
export const Positive = Schema.Finite.check(Schema.isGreaterThan(0))
export const NonNegative = Schema.Finite.check(Schema.isGreaterThanOrEqualTo(0))
