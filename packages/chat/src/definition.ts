/** `tokenizer.json`, as far as it is looked into here. The rest passes to `@huggingface/tokenizers` as it is. */
import { ChatError } from "@effect-grpo/core"
import { nullish } from "@effect-grpo/core/internal"
import { Result, Schema } from "effect"
import type { PostProcessor } from "./postProcessor.ts"

const Flag = Schema.optional(Schema.Boolean)

/** A token that is cut out of a text before the rest is split. */
export const TokenSettings = Schema.Struct({
  content: Schema.String,
  special: Flag,
  normalized: Flag,
  lstrip: Flag,
  rstrip: Flag,
  single_word: Flag
})
export type TokenSettings = typeof TokenSettings.Type

const AddedToken = Schema.Struct({ id: Schema.Int, ...TokenSettings.fields })
export type AddedToken = typeof AddedToken.Type

/** A normaliser, a pre-tokenizer or a decoder. */
export interface Step {
  readonly type: string
  readonly normalizers?: ReadonlyArray<Step>
  readonly pretokenizers?: ReadonlyArray<Step>
  readonly decoders?: ReadonlyArray<Step>
  readonly behavior?: string
  readonly replacement?: string
  readonly [setting: string]: unknown
}

export interface Definition {
  readonly model: {
    readonly vocab: Readonly<Record<string, number>> | ReadonlyArray<readonly [string, number]>
    readonly [setting: string]: unknown
  }
  readonly added_tokens?: ReadonlyArray<AddedToken>
  readonly normalizer?: Step | null
  readonly pre_tokenizer?: Step | null
  readonly post_processor?: PostProcessor | null
  readonly decoder?: Step | null
  readonly padding?: { readonly pad_token?: string } | null
}

/** The steps of a sequence, or the one step. */
export const stepsOf = (step: Step | null | undefined): ReadonlyArray<Step> =>
  step ? ((step.normalizers ?? step.pretokenizers ?? step.decoders)?.flatMap(stepsOf) ?? [step]) : []

export const cannotLoad = (error: unknown): ChatError =>
  new ChatError({
    reason: "Tokenizer",
    message: `tokenizer.json cannot be loaded: ${(error as Error).message.replace(/\s+/g, " ")}`,
    remedy: "Fetch the file again, or save it again with transformers' save_pretrained."
  })

const Steps = Schema.optional(Schema.Array(Schema.suspend((): Schema.Codec<unknown> => Step)))
const Step = Schema.Struct({ type: Schema.String, normalizers: Steps, pretokenizers: Steps, decoders: Steps })

/** The vocabulary is too large to check entry by entry. */
const checkOutline = Schema.decodeUnknownSync(
  Schema.Struct({
    model: Schema.Struct({ vocab: Schema.ObjectKeyword }),
    added_tokens: Schema.optional(Schema.Array(AddedToken)),
    normalizer: nullish(Step),
    pre_tokenizer: nullish(Step),
    decoder: nullish(Step)
  })
)

export const parseDefinition = (text: string): Result.Result<Definition, ChatError> =>
  Result.try({
    try: () => {
      const definition: unknown = JSON.parse(text)
      checkOutline(definition)
      return definition as Definition
    },
    catch: cannotLoad
  })
