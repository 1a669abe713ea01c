/** The ids that the post-processor of `tokenizer.json` puts around one text. */

type Piece = { readonly SpecialToken: { readonly id: string } } | { readonly Sequence: unknown }

export type PostProcessor =
  | { readonly type: "ByteLevel" }
  | { readonly type: "Sequence"; readonly processors: ReadonlyArray<PostProcessor> }
  | {
      readonly type: "BertProcessing" | "RobertaProcessing"
      readonly cls: readonly [string, number]
      readonly sep: readonly [string, number]
    }
  | {
      readonly type: "TemplateProcessing"
      readonly single: ReadonlyArray<Piece>
      readonly special_tokens: Readonly<Record<string, { readonly ids: ReadonlyArray<number> }>>
    }

/** Throws if the step is of no known type, or names a token that it does not define. */
export const postProcess = (step: PostProcessor, ids: Array<number>): Array<number> => {
  switch (step.type) {
    case "ByteLevel":
      return ids
    case "Sequence":
      return step.processors.reduce((sofar, next) => postProcess(next, sofar), ids)
    case "BertProcessing":
    case "RobertaProcessing":
      return [step.cls[1], ...ids, step.sep[1]]
    case "TemplateProcessing":
      return step.single.flatMap((piece) => {
        if ("Sequence" in piece) return ids
        const token = step.special_tokens[piece.SpecialToken.id]
        if (token === undefined) throw new Error(`its post_processor has no id for ${piece.SpecialToken.id}`)
        return token.ids
      })
    default:
      throw new Error(`its post_processor is of the unknown type ${(step as PostProcessor).type}`)
  }
}
