/** Schemas that read the output of `Json.parse`, and lose nothing of it. */
import { Predicate, Result, Schema, SchemaTransformation } from "effect"
import { isObject, type Json, type JsonObject, Numeral, parse, stringify } from "../Json.ts"

/** Inside other JSON, such a value is its own text. */
const declare = <A>(expected: string, is: (value: unknown) => value is A): Schema.Codec<A> =>
  Schema.declare(is, {
    expected,
    toCodecJson: () =>
      Schema.link<A>()(
        Schema.String,
        SchemaTransformation.transform<A, string>({
          decode: (text) => Result.getOrThrow(parse(text)) as A,
          encode: stringify
        })
      )
  })

/** Any parsed value, kept as it is. */
export const Value = declare("a JSON value", (value): value is Json => value !== undefined)

/** A parsed object, kept as it is. */
export const ObjectValue = declare("an object", isObject)

/** A parsed object, or an ordinary record. */
export const AnyObject = declare<JsonObject | Readonly<Record<string, unknown>>>("an object", Predicate.isObject)

/** A parsed number, however it was spelt. */
export const NumberValue: Schema.Codec<number, unknown> = Schema.Unknown.pipe(
  Schema.decodeTo(
    Schema.Finite,
    SchemaTransformation.transform<number, unknown>({
      decode: (value) => (value instanceof Numeral ? Number(value.text) : (value as number)),
      encode: (value) => value
    })
  )
)

/** `Schema.Struct` over a parsed object. It opens one level, so a field declared as `Value` stays lossless. */
export const Struct = <const Fields extends Schema.Struct.Fields>(
  fields: Fields
): Schema.decodeTo<Schema.Struct<Fields>, Schema.Unknown> =>
  Schema.Unknown.pipe(
    Schema.decodeTo(
      Schema.Struct(fields),
      SchemaTransformation.transform<Schema.Struct.Encoded<Fields>, unknown>({
        decode: (value) => (isObject(value) ? Object.fromEntries(value) : value) as Schema.Struct.Encoded<Fields>,
        encode: (value) => value
      })
    )
  )

export const Natural = NumberValue.check(Schema.isInt(), Schema.isGreaterThanOrEqualTo(0))
