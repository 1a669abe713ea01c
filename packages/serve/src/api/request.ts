/** The body of `/v1/chat/completions`. No field that would change the answer is passed over. */
import { Json, type ToolSpec, type Truncation } from "@effect-grpo/core"
import { JsonCodec, quote } from "@effect-grpo/core/internal"
import { Predicate, Record, Result, Schema, Struct } from "effect"
import { ApiError, badRequest } from "./ApiError.ts"
import { decode, type Read, readMessages, readTools, type Sent } from "./messages.ts"

export interface ChatRequest {
  readonly messages: ReadonlyArray<Sent>
  /** Those that the model is offered. */
  readonly tools: ReadonlyArray<ToolSpec>
  readonly hasStrictTool: boolean
  readonly parallelCalls: boolean
  readonly choices: number
  readonly maxTokens: number
  readonly temperature: number | undefined
  /** Only the fields that were given. */
  readonly truncation: Truncation
  /** The fields of `otherSampling` that would have an effect. */
  readonly otherSampling: ReadonlyArray<string>
  /** As it was spelt, since it may have 64 bits. */
  readonly seed: string | undefined
  readonly stop: ReadonlyArray<string>
  readonly logprobs: boolean
  readonly stream: boolean
  readonly streamsUsage: boolean
}

const between = (minimum: number, maximum: number): Schema.Codec<number, unknown> =>
  JsonCodec.NumberValue.check(Schema.isBetween({ minimum, maximum }))
const Limit = JsonCodec.Natural.check(Schema.isGreaterThan(0))
const Stop = Schema.String.check(Schema.isMinLength(1), Schema.isMaxLength(256))

const honoured = {
  model: Schema.String,
  messages: Schema.NonEmptyArray(Schema.Unknown),
  tools: Schema.Array(Schema.Unknown),
  tool_choice: Schema.Literals(["auto", "none"]),
  parallel_tool_calls: Schema.Boolean,
  n: between(1, 128).check(Schema.isInt()),
  max_tokens: Limit,
  max_completion_tokens: Limit,
  temperature: between(0, 2),
  top_p: between(0, 1),
  top_k: between(-1, 2 ** 31).check(Schema.isInt()),
  min_p: between(0, 1),
  seed: JsonCodec.NumberValue,
  stop: Schema.Union([Stop, Schema.Array(Stop).check(Schema.isMaxLength(16))]),
  logprobs: Schema.Boolean,
  stream: Schema.Boolean,
  stream_options: JsonCodec.Struct({ include_usage: Schema.optional(Schema.NullOr(Schema.Boolean)) })
}
type Honoured = { [Name in keyof typeof honoured]?: (typeof honoured)[Name]["Type"] }

/** By field, the values at which it does nothing. */
type Neutral = Readonly<Record<string, ReadonlyArray<string>>>

const otherSampling: Neutral = {
  frequency_penalty: ["0"],
  presence_penalty: ["0"],
  repetition_penalty: ["1"],
  logit_bias: ["{}"]
}

const unsupported: Neutral = {
  tool_choice: ['"auto"', '"none"'],
  top_logprobs: ["0"],
  response_format: ['{"type":"text"}'],
  modalities: ['["text"]']
}

/** They say who asks, or how a host should bill and store the answer. */
const ignored =
  /^(user|metadata|store|service_tier|safety_identifier|prompt_cache_key|prompt_cache_retention|prediction)$/

export const cannotHonour = (name: string): ApiError =>
  badRequest(
    name,
    `This server cannot honour that ${name}. Leave it out, or give ${{ ...otherSampling, ...unsupported }[name]!.join(" or ")}.`,
    "unsupported_value"
  )

export const readRequest = (text: string): Read<ChatRequest> =>
  Result.gen(function* () {
    const body = yield* Result.mapError(Json.parse(text), ({ message }) => new ApiError({ status: 400, message }))
    if (!Json.isObject(body))
      return yield* Result.fail(new ApiError({ status: 400, message: "The body is not a JSON object." }))

    const fields: Record<string, unknown> = {}
    const sampling: Array<string> = []
    for (const [name, value] of body) {
      if (value === null || ignored.test(name)) continue
      const hasEffect = (table: Neutral): boolean =>
        Object.hasOwn(table, name) && !table[name]!.includes(JSON.stringify(Json.toPlain(value)))
      if (hasEffect(unsupported)) return yield* Result.fail(cannotHonour(name))
      if (hasEffect(otherSampling)) sampling.push(name)
      if (Record.has<string, unknown>(honoured, name))
        fields[name] = yield* decode<unknown>(honoured[name as keyof Honoured], value, name)
      else if (!Object.hasOwn(unsupported, name) && !Object.hasOwn(otherSampling, name)) {
        const message = `This server cannot honour the field ${quote(name)}. Leave it out.`
        return yield* Result.fail(badRequest(quote(name), message, "unsupported_parameter"))
      }
    }

    const given = fields as Honoured
    if (!given.messages) return yield* Result.fail(badRequest("messages", "The request has no messages."))
    const tools = yield* readTools(given.tools ?? [])
    return {
      messages: yield* readMessages(given.messages),
      tools: given.tool_choice === "none" ? [] : tools.map((tool) => Struct.omit(tool, ["strict"])),
      hasStrictTool: tools.some(({ strict }) => strict),
      parallelCalls: given.parallel_tool_calls ?? true,
      choices: given.n ?? 1,
      maxTokens: Math.min(given.max_tokens ?? Infinity, given.max_completion_tokens ?? Infinity),
      temperature: given.temperature,
      truncation: {
        // For OpenAI, a top_p of 0 leaves the likeliest token. For vLLM, a top_k of -1 leaves all.
        ...(given.top_p !== undefined && { topP: Math.max(given.top_p, 1e-9) }),
        ...(given.top_k !== undefined && { topK: Math.max(given.top_k, 0) }),
        ...(given.min_p !== undefined && { minP: given.min_p })
      },
      otherSampling: sampling,
      seed: given.seed === undefined ? undefined : Json.stringify(body.get("seed")),
      stop: Predicate.isString(given.stop) ? [given.stop] : (given.stop ?? []),
      logprobs: given.logprobs ?? false,
      stream: given.stream ?? false,
      streamsUsage: given.stream_options?.include_usage ?? false
    }
  })
