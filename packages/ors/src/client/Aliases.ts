/**
 * A secret that is an ordinary word, such as `postgres`, can be part of the name of a tool or an argument, or of one of
 * an argument's choices. Those are listed under an alias that a model can write, and a call gets the real ones back.
 */
import { Json, type ToolCall } from "@effect-grpo/core"
import { redactedMark, type Scrub } from "@effect-grpo/core/internal"
import { Predicate } from "effect"

/** An alias is turned back only where the server offered it, so a model cannot put a secret into other text. */
type Place = "tool" | "argument" | `choice of ${string}`

export class Aliases {
  /** By place and alias. */
  readonly #originals = new Map<string, string>()

  /** For a server's answer that lists tools, before it is scrubbed. */
  rename(list: Json.Json, scrub: Scrub): Json.Json {
    const alias = (place: Place, original: string): string => {
      const scrubbed = scrub(original)
      if (scrubbed === original) return original
      const stem = scrubbed.replaceAll(redactedMark, "redacted")
      let name = stem
      for (let count = 2; (this.#originals.get(`${place}/${name}`) ?? original) !== original; count++) {
        name = `${stem}_${count}`
      }
      this.#originals.set(`${place}/${name}`, original)
      return name
    }
    const visit = (value: Json.Json, key: string, argument: string): Json.Json => {
      if (Array.isArray(value)) return value.map((item: Json.Json) => visit(item, key, argument))
      if (Json.isObject(value)) {
        return new Map(
          Array.from(value, ([name, item]) =>
            key === "properties"
              ? [alias("argument", name), visit(item, "", name)]
              : [name, visit(item, name, argument)]
          )
        )
      }
      if (!Predicate.isString(value)) return value
      if (key === "name") return alias("tool", value)
      if (key === "required" || key === "arg") return alias("argument", value)
      return key === "enum" || key === "const" ? alias(`choice of ${argument}`, value) : value
    }
    return visit(list, "", "")
  }

  restore(call: ToolCall): ToolCall {
    if (this.#originals.size === 0) return call
    const original = (place: Place, name: string): string => this.#originals.get(`${place}/${name}`) ?? name
    const visit = (value: Json.Json, argument: string): Json.Json => {
      if (Array.isArray(value)) return value.map((item: Json.Json) => visit(item, argument))
      if (!Json.isObject(value)) return Predicate.isString(value) ? original(`choice of ${argument}`, value) : value
      return new Map(
        Array.from(value, ([key, item]) => [original("argument", key), visit(item, original("argument", key))])
      )
    }
    return { name: original("tool", call.name), arguments: visit(call.arguments, "") as Json.JsonObject }
  }
}
