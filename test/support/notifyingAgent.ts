/** Has the model read a ticket and notify its owner, with OpenAI's client. */
import OpenAI from "openai"

const tools = ["notify", "read"].map((name) => ({ type: "function", function: { name } }))

export default async ({ apiKey, baseURL, model, signal, task }) => {
  const client = new OpenAI({ apiKey, baseURL })
  const messages: Array<object> = [
    { role: "system", content: "ticket" },
    { role: "user", content: "notify" }
  ]
  const ask = async () => {
    const { message } = (await client.chat.completions.create({ model, messages, tools }, { signal })).choices[0]
    messages.push(message)
    return message.tool_calls?.[0]
  }
  const first = await ask()
  if (first?.function.name !== "read") return 0
  messages.push({ role: "tool", tool_call_id: first.id, content: `owner: ${task.owner}` })
  return Number(JSON.parse((await ask())?.function.arguments ?? "{}").person === task.owner)
}
