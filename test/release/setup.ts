/** Packs the working tree, makes a git repository of it, and installs the tarball in a project that the tests share. */
import { cpSync, existsSync, globSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { makeProject, pinned, repository, run } from "./project.ts"

export default async ({ provide }) => {
  const folder = mkdtempSync(join(tmpdir(), "effect-grpo-release-"))
  const source = join(folder, "source")
  const files = (await run(repository, "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).split(
    "\0"
  )
  for (const file of files)
    if (file && existsSync(join(repository, file))) cpSync(join(repository, file), join(source, file))
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
  for (const args of [["init"], ["add", "--all"], ["commit", "--message", "All"]])
    await run(source, "git", [...identity, ...args])

  await run(source, "./run", ["pack", folder])
  const [tarball] = globSync(`${folder}/*.tgz`)
  const project = makeProject(join(folder, "project"))
  await run(project, "npm", ["install", tarball, ...pinned("effect", "@effect/vitest", "vitest", "@types/node")])
  provide("release", { source, tarball, project })
  return () => rmSync(folder, { recursive: true, force: true })
}
