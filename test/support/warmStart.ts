import { writeFileSync } from "node:fs"
import { newPath, succeed } from "./cli.ts"

/** An adapter with which the tiny model notifies one of three people, of whom `alice.ts` rewards one. */
export const warmStart = async (model: string) => {
  const [data, warm] = [newPath("data.json"), newPath("warm")]
  const calling = (person: string) => ({
    role: "assistant",
    tool_calls: [{ function: { name: "notify", arguments: JSON.stringify({ person }) } }]
  })
  const rows = ["Alice", "Maria", "Sarah"].map((person) => ({
    messages: [{ role: "user", content: "notify" }, calling(person)],
    tools: [{ function: { name: "notify" } }]
  }))
  writeFileSync(data, JSON.stringify(rows, null, 2))
  await succeed("sft", "--model", model, "--data", data, "--max-steps", "60", "--learning-rate", "1e-2", "--out", warm)
  return `${warm}/adapter`
}
