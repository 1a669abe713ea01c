/** Random Qwen3.5 checkpoints, in each layout. */
import { describeParity } from "../support/parity.ts"
import { languageProjections, loaders, qwen35Nested, qwen35Text } from "../support/qwen35.ts"

const sevenNames = ["q", "k", "v", "o", "gate", "up", "down"].map((kind) => `${kind}_proj`)
const textOnly = { dtype: "float32", loader: loaders["causal-lm"], targets: "all-linear", factors: 62 }
const cases = {
  "text only, f32": { ...textOnly, config: qwen35Text },
  "text only, tied, as transformers initialises it": {
    ...textOnly,
    config: { ...qwen35Text, tie_word_embeddings: true },
    asInitialised: true
  },
  "the hub's layout, tied, with language-model keys": {
    config: qwen35Nested(true),
    loader: loaders["language-model"],
    targets: languageProjections,
    factors: 62
  },
  "the hub's layout, untied, with the seven usual targets": {
    config: qwen35Nested(false),
    loader: loaders["causal-lm"],
    targets: sevenNames,
    factors: 32
  }
}

// transformers works in chunks of 64, and the learner in pieces of at most 512.
describeParity(cases, [2, 63, 64, 65, 129, 511, 513, 514, 600])
