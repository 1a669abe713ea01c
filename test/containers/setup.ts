/** Gives the tests an engine and an image to pull: the stand-in's, or with REAL_ENGINE set, a real one's. */
import { Effect } from "effect"
import { execFileSync } from "node:child_process"
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { build } from "tsdown"
import { Container } from "../../packages/container/src/index.ts"

/** This machine's Node, its libraries and the bundled server, imported from a tar file and pushed. */
const pushImage = async (engine: string, image: string, folder: string) => {
  const entry = join(import.meta.dirname, "server.ts")
  await build({
    config: false,
    entry,
    outDir: folder,
    dts: false,
    deps: { alwaysBundle: [/./] },
    outputOptions: { codeSplitting: false },
    logLevel: "error"
  })
  const node = realpathSync(process.execPath)
  const libraries = execFileSync("ldd", [node], { encoding: "utf8" }).match(/\/\S+/g)!
  const files = [...new Set([node, ...libraries].map((file) => resolve(file).slice(1)))]
  const archive = join(folder, "image.tar")
  execFileSync("tar", ["-chf", archive, "-C", folder, "server.mjs", "-C", "/", ...files])
  const changes = [`ENTRYPOINT ["${node}","/server.mjs"]`, 'CMD ["serve"]'].map((change) => `--change=${change}`)
  execFileSync(engine, ["import", ...changes, archive, image], { stdio: "pipe" })
  execFileSync(engine, ["push", image], { stdio: "pipe" })
}

export default async () => {
  const folder = mkdtempSync(join(tmpdir(), "effect-grpo-engine-"))
  const registry = process.env.TEST_REGISTRY ?? "127.0.0.1:5000"
  process.env.TEST_IMAGE = `${registry}/effect-grpo-test:1`
  if (process.env.REAL_ENGINE) {
    const explained = Effect.mapError(
      Container.findEngine(),
      ({ message, remedy }) => new Error(`${message} ${remedy}`)
    )
    const { command, version } = await Effect.runPromise(explained)
    await fetch(`http://${registry}/v2/`).catch(() => {
      throw new Error(
        `No registry answers at ${registry}. Start one, or name it in TEST_REGISTRY; see docs/containers.md.`
      )
    })
    console.log(`Testing on ${command} ${version}.`)
    await pushImage(command, process.env.TEST_IMAGE, folder)
    process.env.EFFECT_GRPO_ENGINE = command
  } else {
    process.env.STAND_IN_HOME = folder
    process.env.EFFECT_GRPO_ENGINE = join(import.meta.dirname, "standIn.ts")
  }
  return () => rmSync(folder, { recursive: true, force: true })
}
