/** What an engine's complaint means. Neither engine has exit codes that tell faults apart, so this reads the words. */
import { ContainerError } from "@effect-grpo/core"
import { quote } from "@effect-grpo/core/internal"

interface Meaning {
  readonly reason: ContainerError["reason"]
  readonly words: RegExp
  /** The verbs of which the words mean this; by default, all. */
  readonly verbs?: ReadonlyArray<string>
  readonly remedy: (command: string) => string
}

/** The first that matches wins. */
const meanings: ReadonlyArray<Meaning> = [
  {
    reason: "NotPermitted",
    words: /permission denied while trying to connect|dial unix .*permission denied/i,
    remedy: () => "Add your user to the docker group and log in again, or use rootless Docker or Podman."
  },
  {
    reason: "EngineUnreachable",
    words:
      /cannot connect to (?:the docker daemon|podman)|error during connect|failed to connect to the docker api|gave no answer/i,
    remedy: () => "Start the engine, and check DOCKER_HOST or CONTAINER_HOST."
  },
  {
    reason: "ImageNotFound",
    words:
      /manifest unknown|name unknown|no matching manifest|: not found$|invalid reference format|no such image|image not known|did not resolve to an alias/im,
    verbs: ["pull", "create"],
    remedy: () => "Check the image's registry, name, tag and platform."
  },
  {
    reason: "PullDenied",
    words: /denied|unauthorized|no basic auth credentials|authentication required|forbidden/i,
    verbs: ["pull"],
    remedy: (command) =>
      `Run \`${command} login\` for the registry. Some registries also say this of an image that does not exist.`
  },
  {
    reason: "PullFailed",
    words: /^/,
    verbs: ["pull"],
    remedy: () => "Check the network, the registry and the disk, and try again."
  },
  {
    reason: "NameTaken",
    words: /container name .* is already in use/i,
    remedy: () => "Choose another name, or none."
  },
  {
    reason: "PortTaken",
    words: /port is already allocated|address already in use|ports are not available/i,
    remedy: () => "Choose another host port, or none for a free one."
  }
]

/** `complaint` has been scrubbed. */
export const explain = (command: string, verb: string, complaint: string): ContainerError => {
  const meaning = meanings.find(({ verbs, words }) => (verbs?.includes(verb) ?? true) && words.test(complaint))
  const lines = complaint.split("\n").filter((line) => line.trim() !== "")
  const cause = lines.find((line) => /^error/i.test(line)) ?? lines[0] ?? "no reason given"
  return new ContainerError({
    reason: meaning?.reason ?? "EngineFailed",
    message: `\`${command} ${verb}\` failed: ${quote(cause)}`,
    remedy: meaning?.remedy(command) ?? "Check the container's settings against what the engine says."
  })
}
