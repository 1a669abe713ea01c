/**
 * A value in a row, with its place there. It remembers which of its keys have been read, so a layout cannot pass over
 * one in silence: whatever it neither reads nor ignores by name is reported.
 */
import { Json } from "@effect-grpo/core"
import { describeIssue, quote } from "@effect-grpo/core/internal"
import { Predicate, Result, Schema } from "effect"

/** Thrown while a row is read, and caught by its reader. */
export class BadRow extends Error {}

export interface Remark {
  readonly path: string
  readonly problem: string
}

/** Tables fill a missing value with null or with an empty one. */
const isEmpty = (value: Json.Json): boolean =>
  value === null || value === "" || (Array.isArray(value) ? value.length === 0 : Json.isObject(value) && !value.size)

export class Field {
  readonly path: string
  /** Null when it is absent. */
  readonly value: Json.Json
  readonly #remarks: Array<Remark>
  readonly #children = new Map<string | number, Field>()
  #opened: Json.JsonObject | undefined

  constructor(value: Json.Json, path = "", remarks: Array<Remark> = []) {
    this.value = value
    this.path = path
    this.#remarks = remarks
  }

  get isEmpty(): boolean {
    return isEmpty(this.value)
  }

  refuse(problem: string): never {
    throw new BadRow(this.path === "" ? problem : `${this.path}: ${problem}`)
  }

  warn(problem: string): void {
    this.#remarks.push({ path: this.path, problem })
  }

  /** Without reading it. */
  peek(key: string): Json.Json {
    return (this.#opened ??= this.object()).get(key) ?? null
  }

  /** The first of these names for one thing that holds a value. Another that holds a different one stays unread. */
  get(...keys: readonly [string, ...Array<string>]): Field {
    const key = keys.find((one) => !isEmpty(this.peek(one))) ?? keys.find((one) => this.peek(one) !== null) ?? keys[0]
    const value = this.peek(key)
    this.ignore(...keys.filter((one) => one !== key && Predicate.isString(value) && this.peek(one) === value))
    return this.#child(key, value)
  }

  /** For an error about a key that it lacks. */
  listKeys(): string {
    return quote([...this.object()].map(([key, value]) => (value === null ? `${key} (null)` : key)).join(", "))
  }

  /** For keys that are known to mean nothing here. */
  ignore(...keys: ReadonlyArray<string>): void {
    for (const key of keys) this.#child(key, null)
  }

  text(): string {
    return Predicate.isString(this.value) ? this.value : this.#expected("a string")
  }

  optionalText(): string | undefined {
    return this.isEmpty ? undefined : this.text()
  }

  /** Whole, so none of its keys is reported. Here and in `items`, a string of JSON stands for what it holds. */
  object(): Json.JsonObject {
    const value = this.parsed()
    return Json.isObject(value) ? value : this.#expected("an object, or a string that holds one as JSON")
  }

  items(): ReadonlyArray<Field> {
    const value = this.isEmpty ? [] : this.parsed()
    if (!Array.isArray(value) && value !== null) this.#expected("a list, or a string that holds one as JSON")
    return ((value ?? []) as ReadonlyArray<Json.Json>).map((item, at) => this.#child(at, item))
  }

  parsed(): Json.Json {
    return Predicate.isString(this.value) ? Result.getOrElse(Json.parse(this.value), () => this.value) : this.value
  }

  decode<A>(schema: Schema.Decoder<A>): A {
    if (this.value === null) this.refuse("missing")
    return Result.getOrThrowWith(
      Schema.decodeResult(schema)(this.value),
      (error) => new BadRow(describeIssue(error, this.path))
    )
  }

  /** What `warn` was told, and each key with a value that was not read. */
  remarks(): ReadonlyArray<Remark> {
    return [...this.#remarks, ...this.#unread()]
  }

  #unread(): ReadonlyArray<Remark> {
    const own = [...(this.#opened ?? [])].filter(([key, value]) => !this.#children.has(key) && !isEmpty(value))
    return [
      ...own.map(([key]) => ({ path: this.#pathOf(quote(key)), problem: "is not used" })),
      ...[...this.#children.values()].flatMap((child) => child.#unread())
    ]
  }

  #expected(what: string): never {
    return this.refuse(this.value === null ? "missing" : `expected ${what}`)
  }

  #pathOf(key: string | number): string {
    if (Predicate.isNumber(key)) return `${this.path}[${key}]`
    return this.path === "" ? key : `${this.path}.${key}`
  }

  #child(key: string | number, value: Json.Json): Field {
    const child = this.#children.get(key) ?? new Field(value, this.#pathOf(key), this.#remarks)
    this.#children.set(key, child)
    return child
  }
}
