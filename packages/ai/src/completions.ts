/** Servers that call themselves OpenAI-compatible differ in small ways. This brings their answers to the one form. */
import { Effect, Option, Predicate, Schema } from "effect"
import { HttpClient, HttpClientResponse } from "effect/http"
import { nullish } from "@effect-grpo/core/internal"

const Call = Schema.StructWithRest(
  Schema.Struct({ function: Schema.Struct({ name: Schema.String, arguments: Schema.optional(Schema.Unknown) }) }),
  [Schema.Record(Schema.String, Schema.Unknown)]
)

const Completion = Schema.Struct({
  id: nullish(Schema.String),
  choices: Schema.NonEmptyArray(
    Schema.Struct({
      finish_reason: nullish(Schema.String),
      message: Schema.Struct({
        content: nullish(Schema.Union([Schema.String, Schema.Array(Schema.Struct({ text: nullish(Schema.String) }))])),
        reasoning: nullish(Schema.String),
        reasoning_content: nullish(Schema.String),
        refusal: nullish(Schema.String),
        tool_calls: nullish(Schema.Array(Call))
      })
    })
  ),
  usage: nullish(Schema.Struct({ prompt_tokens: nullish(Schema.Int), completion_tokens: nullish(Schema.Int) }))
})

const readCompletion = Schema.decodeOption(Schema.fromJsonString(Completion))
const readError = Schema.decodeOption(
  Schema.fromJsonString(Schema.Struct({ error: Schema.Struct({ message: Schema.String }) }))
)
const readJson = Schema.decodeOption(Schema.fromJsonString(Schema.Unknown))

/** Text that is not JSON becomes a JSON string, or the provider would throw the whole turn away. */
const argumentsOf = (given: unknown): string => {
  if (!Predicate.isString(given)) return JSON.stringify(given ?? {})
  if (given.trim() === "") return "{}"
  return Option.isSome(readJson(given)) ? given : JSON.stringify(given)
}

const regular = ({ choices: [{ finish_reason, message }], id, usage }: typeof Completion.Type): unknown => {
  const { content, tool_calls: calls } = message
  const [read, written] = [usage?.prompt_tokens, usage?.completion_tokens]
  const own = {
    ...message,
    content: Array.isArray(content) ? content.map(({ text }: { text?: string }) => text ?? "").join("") : content,
    tool_calls: calls?.map((call) => ({
      ...call,
      function: { ...call.function, arguments: argumentsOf(call.function.arguments) }
    }))
  }
  return {
    id: id ?? crypto.randomUUID(),
    model: "",
    created: 0,
    choices: [{ index: 0, finish_reason, message: own }],
    usage:
      Predicate.isNumber(read) && Predicate.isNumber(written)
        ? { prompt_tokens: read, completion_tokens: written, total_tokens: read + written }
        : null
  }
}

/** A gateway may report its upstream's fault with a 200. That becomes a 502, which is tried again. */
const respond = (text: string): Response => {
  const completion = Option.getOrUndefined(readCompletion(text))
  if (completion && completion.choices[0].finish_reason !== "error") return Response.json(regular(completion))
  const message = Option.getOrUndefined(readError(text))?.error.message ?? "The server's answer holds no completion."
  return Response.json({ error: { message } }, { status: 502 })
}

export const regularising = (client: HttpClient.HttpClient): HttpClient.HttpClient =>
  HttpClient.transformResponse(
    client,
    Effect.flatMap((response) =>
      response.status === 200
        ? Effect.map(response.text, (text) => HttpClientResponse.fromWeb(response.request, respond(text)))
        : Effect.succeed(response)
    )
  )
