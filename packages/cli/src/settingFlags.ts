/** Flags from the declarations of settings. */
import { aboutSetting, type Declared } from "@effect-grpo/core/internal"
import { Predicate, Record, type Schema, SchemaAST, String } from "effect"
import { Flag } from "effect/cli"
import { maybe } from "./flags.ts"

const membersOf = (ast: SchemaAST.AST): ReadonlyArray<SchemaAST.AST> =>
  SchemaAST.isUnion(ast) ? ast.types.flatMap(membersOf) : [ast]

const numberPair = (name: string): Flag.Flag<ReadonlyArray<number>> =>
  Flag.String(name).pipe(
    Flag.withMetavar("LOW,HIGH"),
    Flag.map((text) => text.split(",").map((part) => (part.trim() === "" ? NaN : Number(part)))),
    Flag.filter(
      (numbers) => numbers.length === 2 && numbers.every(Number.isFinite),
      () => "two numbers with a comma between them"
    )
  )

const flagOf = (name: string, { ast }: Schema.Top): Flag.Flag<unknown> => {
  const members = membersOf(ast)
  const number = members.find(SchemaAST.isNumber)
  const isWhole = number?.checks?.some(({ annotations }) => annotations?.expected === "an integer")
  if (number) return isWhole ? Flag.Int(name) : Flag.Finite(name)
  if (members.some(SchemaAST.isArrays)) return numberPair(name)
  if (members.some(SchemaAST.isBoolean)) return Flag.Boolean(name)
  const choices = members.filter(SchemaAST.isLiteral).map(({ literal }) => `${literal}`)
  return choices.length > 0 ? Flag.Literals(name, choices) : Flag.String(name)
}

/** A default that is no number or word is for the help itself to explain. */
const helpOf = (field: Schema.Top): string => {
  const { default: value, description } = aboutSetting(field)
  if (!Predicate.isNumber(value) && !Predicate.isString(value)) return description!
  return `${description} (default: ${Predicate.isNumber(value) && value > 0 && value < 1e-3 ? value.toExponential() : value})`
}

type Flags<Fields extends Declared> = {
  readonly [Name in keyof Fields]: Flag.Flag<NonNullable<Fields[Name]["Type"]> | undefined>
}

export const flagsFor = <Fields extends Declared>(fields: Fields): Flags<Fields> =>
  Record.map(fields, (field, name) =>
    maybe(flagOf(String.snakeToKebab(String.camelToSnake(name)), field), helpOf(field))
  ) as Flags<Fields>
