/** Conversations in the plain form, each with the other layouts that mean the same. */
const user = (content: string) => ({ role: "user", content })
const says = (content: string | null, more = {}) => ({ role: "assistant", content, ...more })
const wrapped = (inner: object) => ({ type: "function", function: inner })
const turn = (from: string, value: string) => ({ from, value })

const [question, answer] = [user("Which bay?"), says("Bay 4.")]
const brief = { role: "system", content: "Be brief." }
const parameters = {
  type: "object",
  properties: { floor: { type: "integer", description: "From 0." } },
  required: ["floor"]
}
const free = { name: "free", description: "Finds a free bay.", parameters }
const call = (floor: number) => ({ name: "free", arguments: { floor } })
const asText = (floor: number) => ({ name: "free", arguments: JSON.stringify({ floor }) })
const result = (content: string) => ({ role: "tool", name: "free", content })
const calling = (...floors: Array<number>) => says("", { tool_calls: floors.map(call).map(wrapped) })
const tools = [wrapped(free)]
const withResult = [question, calling(2), result("4"), answer]

export const layouts: Record<string, { readonly plain: object; readonly others: Record<string, object> }> = {
  "an answer": {
    plain: { messages: [question, answer] },
    others: {
      "prompt and completion": { prompt: [question], completion: [answer] },
      "a prompt as text, and a completion as messages": { prompt: "Which bay?", completion: [answer] },
      Alpaca: { instruction: "Which bay?", input: "", output: "Bay 4." },
      ShareGPT: { id: "a1", conversations: [turn("human", "Which bay?"), turn("gpt", "Bay 4.")] },
      "conversations with roles": { conversations: [question, answer] },
      "messages as a string": { messages: JSON.stringify([question, answer]) },
      "parts of text": { messages: [{ role: "user", content: [{ type: "text", text: "Which bay?" }] }, answer] },
      "a weight of 1": { messages: [question, { ...answer, weight: 1 }] }
    }
  },
  "a system message": {
    plain: { messages: [brief, question, answer] },
    others: {
      "a system column": { system: "Be brief.", messages: [question, answer] },
      "the developer role": { messages: [{ ...brief, role: "developer" }, question, answer] },
      ShareGPT: { conversations: [turn("system", "Be brief."), turn("human", "Which bay?"), turn("gpt", "Bay 4.")] }
    }
  },
  "two rounds": {
    plain: { messages: [brief, question, answer, user("And this?\nA van."), says("Bay 9.")] },
    others: {
      Alpaca: {
        system: "Be brief.",
        history: [["Which bay?", "Bay 4."]],
        instruction: "And this?",
        input: "A van.",
        output: "Bay 9."
      }
    }
  },
  "a turn that is context only": {
    plain: { messages: [question, says("Bay 9.", { weight: 0 }), user("Look again."), answer] },
    others: {
      "prompt and completion": { prompt: [question, says("Bay 9."), user("Look again.")], completion: [answer] },
      "an episode's prompt": { messages: [question, says("Bay 9."), user("Look again."), answer], prompt_messages: 3 }
    }
  },
  reasoning: {
    plain: { messages: [question, { ...answer, reasoning_content: "It is free." }] },
    others: {
      reasoning: { messages: [question, { ...answer, reasoning: "It is free." }] },
      thinking: { messages: [question, { ...answer, thinking: "It is free." }] }
    }
  },
  "a call": {
    plain: { messages: [question, calling(2)], tools },
    others: {
      xLAM: {
        query: "Which bay?",
        tools: JSON.stringify([{ ...free, parameters: { floor: { type: "int", description: "From 0." } } }]),
        answers: JSON.stringify([call(2)])
      },
      "prompt and completion": { prompt: [question], completion: [calling(2)], tools }
    }
  },
  "a call and its result": {
    plain: { messages: withResult, tools },
    others: {
      "tools as a string": { messages: withResult, tools: JSON.stringify(tools) },
      "tools without the wrapper": { messages: withResult, tools: [free] },
      "our own types": {
        messages: withResult.with(1, says("", { toolCalls: [call(2)] })),
        tools: [{ name: free.name, description: free.description, inputSchema: parameters }]
      },
      "OpenAI's older functions": {
        functions: [free],
        messages: [question, says(null, { function_call: asText(2) }), { ...result("4"), role: "function" }, answer]
      },
      ShareGPT: {
        tools: JSON.stringify([free]),
        conversations: [
          turn("human", "Which bay?"),
          turn("function_call", JSON.stringify(call(2))),
          turn("observation", "4"),
          turn("gpt", "Bay 4.")
        ]
      }
    }
  },
  "two calls": {
    plain: { messages: [question, calling(1, 2), result("none"), result("4"), answer], tools },
    others: {
      "OpenAI's, with the results out of order": {
        parallel_tool_calls: true,
        tools: [wrapped({ ...free, strict: true })],
        messages: [
          question,
          says(null, { tool_calls: [1, 2].map((floor) => ({ id: `c${floor}`, ...wrapped(asText(floor)) })) }),
          { role: "tool", tool_call_id: "c2", content: "4" },
          { role: "tool", tool_call_id: "c1", content: "none" },
          answer
        ]
      }
    }
  }
}

export const otherLayouts = Object.entries(layouts).flatMap(([conversation, { others, plain }]) =>
  Object.entries(others).map(([layout, row]) => ({ name: `${conversation}: ${layout}`, plain, row }))
)
