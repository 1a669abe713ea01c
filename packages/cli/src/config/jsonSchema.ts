/** A command's config as JSON Schema, from which an editor completes and explains each key. */
import { Predicate } from "effect"
import { type FlagFacts, flagsOf, type FlagTree } from "./flagTable.ts"

const types: Readonly<Record<string, string>> = { Boolean: "boolean", Int: "integer", Finite: "number" }

const propertyOf = ({ description, primitive }: FlagFacts): object => {
  const type = types[primitive._tag]
  const examples = Predicate.hasProperty(primitive, "choiceKeys") ? primitive.choiceKeys : undefined
  return { description, type: type && [type, "null"], examples }
}

/** Other keys are allowed, since a config may nest them or spell them as TRL does. */
export const configSchema = (flags: FlagTree): object => ({
  $schema: "http://json-schema.org/draft-07/schema#",
  type: "object",
  properties: Object.fromEntries(flagsOf(flags).map((flag) => [flag.name.replaceAll("-", "_"), propertyOf(flag)]))
})
