import { activate, add, scaleInPlace, type Tensor } from "@effect-grpo/compute/internal"
import { type Block, computeAll, type Sublayer } from "./Block.ts"
import type { Norm } from "./norm.ts"

/** second(first(x)). */
export const chain =
  (first: Block, second: Block): Block =>
  (pass, x) => {
    const inner = first(pass, x)
    const outer = second(pass, inner.y)
    return { y: outer.y, backward: (context, dy) => inner.backward(context, outer.backward(context, dy)) }
  }

/** x + sublayer(norm(x)). Its dx takes the place of `dy`, so one tensor carries the gradient down the whole stack. */
export const residual =
  (norm: Norm, sublayer: Sublayer): Block =>
  (pass, x) => {
    const { backward, y } = sublayer(pass, norm.of(x), x)
    return { y, backward: (context, dy) => norm.backward(pass.arena, x, backward(context, dy), dy) }
  }

/** norm(sublayer(x)). */
export const normed =
  (sublayer: Sublayer, norm: Norm): Sublayer =>
  (pass, x, plus) => {
    const { arena } = pass
    const inner = sublayer(pass, x)
    const y = activate(arena, norm.of(inner.y))
    return {
      y: plus ? add(arena, plus, y) : y,
      backward: (context, dy) => inner.backward(context, norm.backward(arena, inner.y, dy))
    }
  }

/** block(x)·factor, for a block whose backward pass does not need its result. */
export const scaled =
  (block: Block, factor: () => Tensor): Block =>
  (pass, x) => {
    const { backward, y } = block(pass, x)
    const scale = (tensor: Tensor): Tensor => scaleInPlace(pass.arena.device, tensor, factor())
    return { y: scale(y), backward: (context, dy) => backward(context, scale(dy)) }
  }

/** For a block that treats each row alone, and whose result is cached as `name`. Only a backward pass needs its insides. */
export const rowByRow =
  (name: string, block: Block): Block =>
  (pass, x) => {
    if (!pass.forwardOnly || !pass.reuse.readsCache) return block(pass, x)
    const { y } = pass.reuse.results(pass, name, x, (rows) => ({ y: block({ ...pass, reuse: computeAll }, rows).y }))
    return { y, backward: (context, dy) => block(pass, x).backward(context, dy) }
  }
