/** Programs keep working. A line may be added to `flags.txt`, and none may be changed or removed. */
import { expect, it } from "@effect/vitest"
import { commands } from "../../packages/cli/src/commands/index.ts"
import { succeed } from "../support/cli.ts"

it("the command line is as it was promised", async () => {
  const helps = await Promise.all(commands.map(({ name }) => succeed(name, "--help")))
  // Each argument and flag with its type, and without its description.
  const lines = commands.flatMap(({ name }, at) =>
    [...helps[at].matchAll(/^ {2}(\S+(?: \S+)*?)(?: {2,}.*?(\(choices: .*\))?)$/gm)].map(([, flag, choices = ""]) =>
      `${name} ${flag} ${choices}`.trim()
    )
  )
  await expect(`${lines.join("\n")}\n`).toMatchFileSnapshot("flags.txt")
})
