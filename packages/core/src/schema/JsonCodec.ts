/** Schemas that read the output of `Json.parse`, and lose nothing of it. */
import { Schema, SchemaTransformation } from "effect"
import { isObject, type Json, type JsonObject, Numeral } from "../Json.ts"

/** Any parsed value, kept as it is. */
export const Value: Schema.Codec<Json> = Schema.declare((value): value is Json => value !== undefined, {
  expected: "a JSON value"
})

/** A parsed object, kept as it is. */
export const ObjectValue: Schema.Codec<JsonObject> = Schema.declare(isObject, { expected: "an object" })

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
