/** The flags that say where an environment's server is. */
import { Flag } from "effect/cli"
import { maybe, seconds, text } from "./flags.ts"

const repeated = (
  name: string,
  placeholder: string,
  description: string
): Flag.Flag<ReadonlyArray<string> | undefined> =>
  text(name, placeholder).pipe(
    Flag.withDescription(`${description}; repeat for more`),
    Flag.atLeast(0),
    Flag.map((values) => (values.length === 0 ? undefined : values))
  )

/** Under the names of `Container.Options`. */
const container = {
  image: maybe(text("image", "IMAGE"), "Run the environment in a container of this image, in place of --env"),
  port: maybe(Flag.Int("container-port"), "Where its server listens (default: 8080)"),
  hostPort: maybe(Flag.Int("host-port"), "The loopback port to publish that on (default: a free one)"),
  pull: maybe(Flag.Literals("pull", ["missing", "always", "never"]), "When to pull the image (default: missing)"),
  engine: maybe(text("engine", "COMMAND"), "The container engine (default: docker or podman, whichever answers)"),
  name: maybe(text("container-name", "NAME"), "Name the container, and reuse a kept one of that name"),
  keep: maybe(Flag.Boolean("keep-container"), "Leave the named container running for the next run"),
  variables: repeated("container-env", "NAME=VALUE", "A variable for the container"),
  secretVariables: repeated(
    "container-secret",
    "NAME",
    "A secret variable for the container, with the value that it has here"
  ),
  volumes: repeated("volume", "SOURCE:TARGET", "A volume for the container"),
  memory: maybe(text("memory", "SIZE"), "The container's memory limit, such as 4g"),
  cpus: maybe(Flag.Finite("cpus"), "The container's CPU limit"),
  platform: maybe(text("platform", "OS/ARCH"), "The image's platform, such as linux/amd64"),
  extraArguments: repeated("container-arg", "FLAG", "A flag for the engine's create, as in --container-arg=--gpus=all"),
  healthPath: maybe(text("health-path", "PATH"), "What to poll until the container is ready (default: /health)"),
  healthDeadline: maybe(
    Flag.map(Flag.Finite("health-deadline"), (seconds) => 1000 * seconds),
    "Seconds to wait for that (default: 180)"
  ),
  replicas: maybe(Flag.Int("replicas"), "How many containers to run (default: 1)"),
  sessionsPerContainer: maybe(
    Flag.Int("sessions-per-container"),
    "Sessions at once in a container (default: no limit)"
  ),
  sessionsPerTask: maybe(
    Flag.Int("sessions-per-task"),
    "Sessions of one task at once in a container (default: no limit)"
  ),
  maxRestarts: maybe(Flag.Int("max-restarts"), "How often a container that dies is restarted (default: 3)")
}

export const server = {
  urls: text("env", "URL|OWNER/NAME|MODULE").pipe(
    Flag.withDescription(
      "An ORS server, a hosted environment, or a .ts, .js or .mjs module; repeat it for several servers"
    ),
    Flag.atLeast(0)
  ),
  secrets: text("secret", "NAME[:DOMAINS]").pipe(
    Flag.withDescription(
      "The name of a variable whose value the environment needs, with the domains at which a hosted one may use it; repeat for more"
    ),
    Flag.atLeast(0)
  ),
  toolTimeout: maybe(seconds("tool-timeout"), "When a call is given up, and the model is told so (default: 600)"),
  setupTimeout: maybe(seconds("setup-timeout"), "How long a session's set-up may take (default: 1800; 120 with --mcp)"),
  container
}
