/**
 * peft names a module by its path in the class that loaded the model. The library always uses the `causal-lm` path,
 * `model.layers.N`. A class that also sees images keeps the same layers at `model.language_model.layers.N`.
 */
export const keyForms = ["causal-lm", "language-model"] as const
/** How an adapter's keys name the decoder: as a text model has it, or as a model that also sees. */
export type KeyForm = (typeof keyForms)[number]

/** `name` is the library's name for a module of the decoder, or for one of its tensors. */
export const inForm = (form: KeyForm, name: string): string =>
  form === "causal-lm" ? name : name.replace(/^model\./, "model.language_model.")

export const sides = ["a", "b"] as const
export type Side = (typeof sides)[number]

export const keyOf = (form: KeyForm, name: string, side: Side): string =>
  `base_model.model.${inForm(form, name)}.lora_${side.toUpperCase()}.weight`
