import { Context } from "effect"

/**
 * Whether control tokens count as text in a tool's result alone. The first release took its digest of SFT rows from
 * such tokens, so they are made again to know the rows of one of its runs. Nothing is trained on them.
 */
export const FormerEncoding: Context.Reference<boolean> = Context.Reference("effect-grpo/FormerEncoding", {
  defaultValue: (): boolean => false
})
