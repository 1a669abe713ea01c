/** Against a stand-in on loopback, which speaks as much of the hub's API as `@huggingface/hub` uses. */
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect } from "effect"
import { Hub } from "effect-grpo/hub"
import { newPath } from "../../../test/support/cli.ts"
import { hubStandIn } from "../../../test/support/hubStandIn.ts"
import { withWarnings } from "../../../test/support/warnings.ts"
import { writeFiles } from "../../model/test/support.ts"

const files = { "README.md": "# Card", "adapter.gguf": "x".repeat(100_000) }
const folder = writeFiles(newPath("export"), Object.entries(files))
const using = (variables: object) =>
  Effect.provide(ConfigProvider.layer(ConfigProvider.fromUnknown({ HF_HOME: newPath("home"), ...variables })))

it.live(
  "a new repository is private unless told otherwise, and a public one takes nothing that was meant to be private",
  () =>
    Effect.gen(function* () {
      const { repositories, variables } = yield* Effect.promise(hubStandIn)
      const push = (name: string, options?: Hub.PushOptions) => Hub.push(folder, name, options).pipe(using(variables))
      expect(yield* push("me/a")).toBe(`${variables.HF_ENDPOINT}/me/a`)
      yield* push("me/b", { public: true })
      expect(repositories).toEqual({
        "me/a": { private: true, commits: [files] },
        "me/b": { private: false, commits: [files] }
      })

      expect(yield* Effect.flip(push("me/b"))).toMatchObject({ _tag: "PushError", reason: "Public" })
      expect((yield* withWarnings(push("me/a", { public: true }))).warnings).toEqual([
        expect.stringContaining("It stays so")
      ])
      expect(Object.values(repositories).map(({ commits }) => commits.length)).toEqual([2, 1])
    })
)

it.live("says why it cannot upload, without the token", () =>
  Effect.gen(function* () {
    const { variables } = yield* Effect.promise(hubStandIn)
    const failure = (changes: object, name = "me/a", from = folder) =>
      Effect.flip(Hub.push(from, name).pipe(using({ ...variables, ...changes })))
    const refused = yield* failure({ HF_TOKEN: "hf_another" })
    expect(refused).toMatchObject({
      reason: "Unauthorized",
      message: expect.stringMatching(/: Invalid Bearer <redacted>\.$/)
    })
    expect(yield* failure({ HF_TOKEN: undefined })).toMatchObject({ reason: "Unauthorized" })
    expect(yield* failure({ HF_HUB_OFFLINE: "1" })).toMatchObject({ reason: "Offline" })
    expect(yield* failure({}, "me/a", newPath("missing"))).toMatchObject({ reason: "Failed" })
    expect(yield* failure({}, "a")).toMatchObject({ _tag: "InputError" })
  })
)
