/** What a config needs to know of a command's flags. */
import { Option } from "effect"
import { Param, type Primitive } from "effect/cli"

export interface FlagFacts {
  readonly name: string
  readonly primitive: Primitive.Primitive<unknown>
  readonly repeats: boolean
  readonly description: string | undefined
}

/** Flags, in groups of any depth. */
export interface FlagTree {
  readonly [name: string]: Param.Any | FlagTree
}

const factsOf = (param: Param.Any, repeats = false): ReadonlyArray<FlagFacts> => {
  if (!Param.isSingle(param))
    return factsOf((param as Param.Optional<Param.ParamKind, unknown>).param, repeats || param._tag === "Variadic")
  return param.kind === "flag"
    ? [
        {
          name: param.name,
          primitive: param.primitiveType,
          repeats,
          description: Option.getOrUndefined(param.description)
        }
      ]
    : []
}

export const flagsOf = (tree: FlagTree): ReadonlyArray<FlagFacts> =>
  Object.values(tree).flatMap((node) => (Param.isParam(node) ? factsOf(node) : flagsOf(node as FlagTree)))
