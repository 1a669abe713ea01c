/** An MCP server, with a check of its end state. `node examples/mcp.ts [MODEL] [FOLDER]` */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Stream } from "effect"
import { Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { McpServers } from "effect-grpo/mcp"
import { Model } from "effect-grpo/model"
import { Grpo, RunFolder, Tasks } from "effect-grpo/train"
import { existsSync, readFileSync } from "node:fs"

const [model = "HuggingFaceTB/SmolLM2-135M-Instruct", folder = "runs/mcp"] = process.argv.slice(2)

// Each episode has a server of its own, on a fresh folder.
const args = ["--yes", "@modelcontextprotocol/server-filesystem@2026.8.31", "{dir}"]
const Files = McpServers.layer({ mcpServers: { files: { command: "npx", args, includeTools: ["write_file"] } } })
const rows = ["red", "blue"].map((word) => ({ prompt: `Write the word ${word} to note.txt.`, word }))
const Notes = Layer.provide(McpServers.layerEnvironment, [Tasks.layerRows(rows), Files])

const Written = Reward.layer(({ dir, row }) =>
  Number(existsSync(`${dir}/note.txt`) && readFileSync(`${dir}/note.txt`, "utf8").trim() === row.word)
)

const Training = Grpo.layer({ maxSteps: 2, numGenerations: 4, maxCompletionLength: 64 }).pipe(
  Layer.provide([Model.layer(), ChatTemplate.layer(), Notes, Written]),
  Layer.provide([Hub.layer(model), Dawn.layer, RunFolder.layer(folder)])
)
const program = Trainer.use(({ steps }) =>
  Stream.runForEach(steps, (one) => Effect.log(`outcome ${one.metrics.outcome}`))
)
NodeRuntime.runMain(Effect.provide(program, Training))
