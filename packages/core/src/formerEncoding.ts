import { Context } from "effect"

/**
 * Whether to encode as the first release did: control tokens count as text in a tool's result alone, and reasoning that
 * a template drops stays lost. It took its digest of SFT rows from such tokens, so they are made again to know the rows
 * of one of its runs. Nothing is trained on them.
 */
export const FormerEncoding: Context.Reference<boolean> = Context.Reference("effect-grpo/FormerEncoding", {
  defaultValue: (): boolean => false
})
