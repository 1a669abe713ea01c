/** What the test image runs. Its argument is `serve`, `exit` or `hang`. */
import { Effect, Schema } from "effect"
import { Definition } from "../../packages/core/src/index.ts"
import { OrsServer } from "../../packages/ors/src/index.ts"

const box = Definition.make({
  name: "box",
  splits: { train: [{}, {}] },
  prompt: () => "Go.",
  tools: (tool) => [
    tool({
      name: "wait",
      description: "Wait, then finish.",
      input: Schema.Struct({ seconds: Schema.Finite }),
      handler: ({ seconds }) => {
        console.log("waiting")
        return Effect.as(Effect.sleep(1000 * seconds), { text: "", reward: 1, finished: true })
      }
    }),
    tool({
      name: "variables",
      description: "Show them.",
      handler: () => `${process.env.PLAIN} ${process.env.TOKEN} ${process.env.TOKEN?.length}`
    })
  ]
})

const mode = process.argv[2]
if (mode === "serve") {
  const address = { host: process.env.HOST ?? "0.0.0.0", port: Number(process.env.PORT ?? 8080) }
  await Effect.runPromise(Effect.scoped(Effect.andThen(OrsServer.serve(box, address), Effect.never)))
}
for (let line = 1; line <= 250; line++) console.log(`line ${line}`)
await Effect.runPromise(Effect.sleep(200))
console.error(`\u001b[31mno database\u001b[0m with ${process.env.TOKEN} ${btoa(`:${process.env.TOKEN}`)}`)
if (mode === "exit") process.exitCode = 3
else setInterval(() => {}, 1000)
