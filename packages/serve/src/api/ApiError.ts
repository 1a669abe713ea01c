import type { ChatError, ComputeError, ContextOverflow, InputError } from "@effect-grpo/core"
import { Data } from "effect"

/** A request that is answered with an error, in OpenAI's shape. */
export class ApiError extends Data.TaggedError("ApiError")<{
  readonly status: number
  readonly message: string
  readonly param?: string | undefined
  readonly code?: string | undefined
}> {}

export const badRequest = (param: string, message: string, code?: string): ApiError =>
  new ApiError({ status: 400, message, param, code })

export const tooLong = (length: string, limit: number): ApiError =>
  badRequest(
    "messages",
    `This model's maximum context length is ${limit} tokens. The messages and tools have ${length}, which leaves no room to reply.`,
    "context_length_exceeded"
  )

export const toApiError = (error: ChatError | ComputeError | ContextOverflow | InputError): ApiError => {
  if (error._tag === "ContextOverflow") return tooLong(`${error.tokens} tokens`, error.limit)
  const message = `${error.message} ${error.remedy}`
  return error._tag === "ComputeError" ? new ApiError({ status: 500, message }) : badRequest("messages", message)
}

export const encodeError = ({ code, message, param, status }: ApiError): unknown => ({
  error: {
    message,
    type: status >= 500 ? "server_error" : status === 429 ? "rate_limit_error" : "invalid_request_error",
    param: param ?? null,
    code: code ?? null
  }
})
