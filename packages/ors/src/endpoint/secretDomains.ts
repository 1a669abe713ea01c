/** Where a hosted environment may use the key of a common service, unless it is given domains of its own. */

/** By the pattern of a variable's name, in either case. The official client allows the same hosts. */
const services: ReadonlyArray<readonly [name: RegExp, hosts: string]> = [
  [/^(openai|anthropic|cohere|deepseek|groq|tavily)_api_key$/, "api.$1.com"],
  [/^(fireworks|mistral|perplexity)_api_key$/, "api.$1.ai"],
  [/^(gemini|google)_api_key$/, "generativelanguage.googleapis.com"],
  [/^(hf_token|hugging_face_hub_token|huggingface_api_key)$/, "huggingface.co api-inference.huggingface.co"],
  [/^kaggle_(key|api_key|username)$/, "www.kaggle.com"],
  [/^modal_token_(id|secret)$/, "api.modal.com"],
  [/^daytona_api_key$/, "app.daytona.io"],
  [/^e2b_api_key$/, "api.e2b.app"],
  [/^replicate_api_token$/, "api.replicate.com"],
  [/^together_api_key$/, "api.together.xyz"],
  [
    /^gh_auth_token$/,
    "github.com api.github.com uploads.github.com objects.githubusercontent.com raw.githubusercontent.com"
  ]
]

export const knownDomains = (secret: string): ReadonlyArray<string> | undefined => {
  const name = secret.toLowerCase()
  const service = services.find(([pattern]) => pattern.test(name))
  return service && name.replace(...service).split(" ")
}
