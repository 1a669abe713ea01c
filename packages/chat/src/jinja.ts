/**
 * Jinja as transformers runs it. `Template.render` takes plain JavaScript values, which lose key order and the
 * spelling of numbers, so this drives the interpreter with runtime values built from lossless JSON.
 */
import { ChatError, Json } from "@effect-grpo/core"
import * as Jinja from "@huggingface/jinja"
import { Predicate, Result } from "effect"
import * as Python from "./python.ts"

export type Render = (variables: Readonly<Record<string, unknown>>) => Result.Result<string, ChatError>

/** The package exports neither its runtime values nor its syntax tree; these are the parts in use here. */
interface Value {
  readonly type: string
  value: unknown
}
interface Node {
  readonly type: string
  readonly value?: unknown
  readonly operand?: Node
  readonly filter?: Node
  readonly callee?: Node & { readonly object?: Node; readonly property?: Node }
  readonly args?: ReadonlyArray<Node>
}
interface Scope {
  set(name: string, value: unknown): Value
  setVariable(name: string, value: Value): Value
}
const { Environment, Interpreter } = Jinja as unknown as {
  readonly Environment: new () => Scope
  readonly Interpreter: new (scope: Scope) => {
    run(program: unknown): Value
    evaluate(node: Node | undefined, scope: Scope): Value
    applyFilter(operand: Value, filter: Node, scope: Scope): Value
  }
}
const { rawJSON } = JSON as JSON & { readonly rawJSON: (text: string) => unknown }

const wrap = (plain: unknown): Value => new Environment().set("value", plain)

/** `tojson` calls `JSON.stringify` on a number's `value`, so a boxed number can carry Python's spelling there. */
const toNumber = (spelling: string): Value => {
  const text = Python.number(spelling)
  const value = Number(text)
  if (text === String(value)) return wrap(value)
  const toString = (): string => text
  return Object.assign(wrap(/^-?\d+$/.test(text) ? 1 : 0.5), {
    value: { valueOf: () => value, toJSON: () => rawJSON(text), toString },
    toString,
    __bool__: () => wrap(value !== 0)
  })
}

const toValue = (data: unknown): Value => {
  if (Number.isFinite(data) || data instanceof Json.Numeral) return toNumber(Json.stringify(data))
  if (Array.isArray(data)) return Object.assign(wrap([]), { value: data.map(toValue) })
  if (!Predicate.isObject(data)) return wrap(data)
  const entries = Json.isObject(data) ? [...data] : Object.entries(data)
  return Object.assign(wrap({}), { value: new Map(entries.map(([key, item]) => [key, toValue(item)])) })
}

const isStrip = (name: unknown): name is Python.Strip => name === "strip" || name === "lstrip" || name === "rstrip"

class PythonInterpreter extends Interpreter {
  /** The package's `string` writes `true` for `True`, and throws on `None`. */
  override applyFilter(operand: Value, filter: Node, scope: Scope): Value {
    if (filter.value === "string" && operand.type === "NullValue") return wrap("None")
    if (filter.value === "string" && operand.type === "BooleanValue") return wrap(operand.value ? "True" : "False")
    return super.applyFilter(operand, filter, scope)
  }

  /** Strips strings as Python does. The package's own methods ignore their argument. */
  override evaluate(node: Node | undefined, scope: Scope): Value {
    const method = node?.filter?.value === "trim" ? "strip" : node?.callee?.property?.value
    if (node === undefined || !isStrip(method)) return super.evaluate(node, scope)
    const text = this.evaluate(node.operand ?? node.callee?.object, scope).value
    if (!Predicate.isString(text)) return super.evaluate(node, scope)
    const characters = this.evaluate(node.args?.[0], scope).value
    return wrap(Python.strip(method, text, Predicate.isString(characters) ? characters : undefined))
  }
}

/** It is always 26 July 2024, the default of Llama's templates, so that a run does not depend on the day. */
const pinnedDate: Readonly<Record<string, string>> = {
  "%Y": "2024",
  "%y": "24",
  "%m": "07",
  "%b": "Jul",
  "%B": "July",
  "%d": "26",
  "%a": "Fri",
  "%A": "Friday",
  "%H": "00",
  "%M": "00",
  "%S": "00",
  "%%": "%"
}

const globals = {
  true: true,
  false: false,
  none: null,
  True: true,
  False: false,
  None: null,
  range: (first: number, second?: number, step = 1): Array<number> => {
    const [start, stop] = second === undefined ? [0, first] : [first, second]
    return Array.from({ length: Math.ceil((stop - start) / step) }, (_, index) => start + index * step)
  },
  strftime_now: (format: string): string => format.replace(/%./g, (code) => pinnedDate[code] ?? code),
  raise_exception: (message: string): never => {
    throw new Error(message)
  }
}

export const compile = (source: string): Result.Result<Render, ChatError> =>
  Result.try({
    try: () => new Jinja.Template(source).parsed as unknown,
    catch: (error) =>
      new ChatError({
        reason: "Template",
        message: `The chat template is not valid Jinja: ${(error as Error).message}`,
        remedy: "Correct the model's chat_template.jinja."
      })
  }).pipe(Result.map((program) => (variables) => run(program, variables)))

const run = (program: unknown, variables: Readonly<Record<string, unknown>>): Result.Result<string, ChatError> =>
  Result.try({
    try: () => {
      const scope = new Environment()
      for (const [name, data] of Object.entries({ ...globals, ...variables })) scope.setVariable(name, toValue(data))
      return new PythonInterpreter(scope).run(program).value as string
    },
    catch: (error) =>
      new ChatError({
        reason: "Template",
        message: `The chat template rejected the conversation: ${(error as Error).message}`,
        remedy: "Give messages and tools in a form that this model's template accepts."
      })
  })
