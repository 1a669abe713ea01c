#!/usr/bin/env node
/**
 * Stands in for `docker` where there is no engine. A container is a local process, and the state is files in
 * STAND_IN_HOME. Its answers are those that Docker 20.10.24 gave to the 28.2.2 client; the same tests run on both.
 */
import { spawn } from "node:child_process"
import { createHash, randomBytes } from "node:crypto"
import { once } from "node:events"
import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { createInterface } from "node:readline"

/** What an image runs. Any other runs server.ts. */
const programs = { "ghcr.io/rycerzes/toolathlon-gym:latest": "toolathlon/server.ts" }

const path = (name) => join(process.env.STAND_IN_HOME, name)
const hash = (text) => createHash("sha256").update(text).digest("hex")
const read = (name) => {
  try {
    return JSON.parse(readFileSync(path(name), "utf8"))
  } catch {
    return undefined
  }
}
const write = (name, value) => {
  writeFileSync(path(`${process.pid}.tmp`), JSON.stringify(value))
  renameSync(path(`${process.pid}.tmp`), path(name))
}
const fail = (message) => {
  console.error(`Error response from daemon: ${message}`)
  process.exit(1)
}

const words = process.argv.slice(2)
const split = words.includes("--") ? words.indexOf("--") : words.length
const [subject, ...rest] = words.slice(split + 1)
const verb = words.slice(0, words[1] === "inspect" ? 2 : 1).join(" ")
const flags = (name) =>
  words.slice(0, split).flatMap((word) => (word.startsWith(`--${name}=`) ? [word.slice(name.length + 3)] : []))

const containers = () =>
  readdirSync(path(".")).flatMap((name) => (name.endsWith(".container") ? (read(name) ?? []) : []))
const find = () =>
  containers().find(({ Id, Name }) => Name === `/${subject}` || Id.startsWith(subject)) ??
  fail(`No such container: ${subject}`)
/** Only the container's supervisor writes its state. */
const stateOf = ({ Id }) => read(`${Id}.state`) ?? { Status: "created", Running: false, ExitCode: 0 }
const until = async (holds) => {
  while (!holds()) await new Promise((resolve) => setTimeout(resolve, 20))
}
const kill = async (container) => {
  process.kill(stateOf(container).Pid, "SIGKILL")
  await until(() => !stateOf(container).Running)
}

const commands = {
  "--version": () => console.log("Docker version 28.2.2, build e6534b4"),
  version: () => console.log(JSON.stringify({ Client: { Version: "28.2.2" }, Server: { Version: "20.10.24" } })),
  "context inspect": () =>
    console.log(
      JSON.stringify([{ Endpoints: { docker: { Host: process.env.DOCKER_HOST ?? "unix:///var/run/docker.sock" } } }])
    ),

  "image inspect": () => {
    if (!existsSync(path(hash(subject)))) fail(`no such image: ${subject}: No such image: ${subject}`)
    console.log(JSON.stringify([{ Id: `sha256:${hash(subject)}`, Os: "linux", Architecture: "amd64" }]))
  },
  rmi: () => rmSync(path(hash(subject)), { force: true }),
  pull: async () => {
    // The tests' silent registry never answers. Any other has the tag 1, and the images above.
    if (subject.includes("/silent")) await fetch(`http://${subject.split("/")[0]}/v2/`)
    if (!subject.endsWith(":1") && !(subject in programs))
      fail(`manifest for ${subject} not found: manifest unknown: manifest unknown`)
    for (const state of ["Pulling fs layer", "Download complete", "Pull complete"])
      console.log(`078556c8b073: ${state}`)
    write(hash(subject), subject)
  },

  create: () => {
    if (!existsSync(path(hash(subject)))) fail(`No such image: ${subject}`)
    const Name = `/${flags("name")[0]}`
    const holder = containers().find((container) => container.Name === Name)
    if (holder) fail(`Conflict. The container name "${Name}" is already in use by container "${holder.Id}".`)
    const Id = randomBytes(32).toString("hex")
    const Env = flags("env").map((pair) => (pair.includes("=") ? pair : `${pair}=${process.env[pair]}`))
    const Labels = Object.fromEntries(flags("label").map((pair) => pair.split(/=(.*)/s, 2)))
    write(`${Id}.container`, {
      Id,
      Name,
      Config: { Env, Labels, Cmd: rest, Image: subject },
      publish: flags("publish")[0] ?? "127.0.0.1::8080"
    })
    console.log(Id)
  },
  start: async () => {
    const container = find()
    const wanted = Number(container.publish.split(":")[1])
    const probe = createServer().listen(wanted, "127.0.0.1")
    await once(probe, "listening").catch(() =>
      fail(
        `driver failed programming external connectivity: Bind for 127.0.0.1:${wanted} failed: port is already allocated`
      )
    )
    const { port } = probe.address()
    await once(probe.close(), "close")
    spawn(process.execPath, [import.meta.filename, "supervise", "--", container.Id, port], {
      detached: true,
      stdio: "ignore"
    }).unref()
    await until(() => stateOf(container).Status !== "created")
  },
  supervise: async () => {
    const { Config, Id } = find()
    const env = {
      ...Object.fromEntries(Config.Env.map((pair) => pair.split(/=(.*)/s, 2))),
      HOST: "127.0.0.1",
      PORT: rest[0]
    }
    const child = spawn(
      process.execPath,
      [join(import.meta.dirname, programs[Config.Image] ?? "server.ts"), Config.Cmd[0] ?? "serve"],
      { env }
    )
    for (const stream of ["stdout", "stderr"]) {
      createInterface({ input: child[stream] }).on("line", (line) =>
        appendFileSync(
          path(`${Id}.log`),
          `${JSON.stringify([stream, new Date().toISOString().replace("Z", "000000Z"), line])}\n`
        )
      )
    }
    write(`${Id}.state`, { Status: "running", Running: true, ExitCode: 0, Pid: child.pid, port: rest[0] })
    const [code] = await once(child, "close")
    write(`${Id}.state`, { Status: "exited", Running: false, ExitCode: code ?? 137 })
  },

  "container inspect": () => {
    const container = find()
    const State = stateOf(container)
    const [HostIp, , inner] = container.publish.split(":")
    const Ports = State.Running ? { [`${inner}/tcp`]: [{ HostIp, HostPort: State.port }] } : {}
    console.log(JSON.stringify([{ ...container, State, NetworkSettings: { Ports } }]))
  },
  ps: () => {
    const [key, value] = flags("filter")[0].split("=").slice(1)
    for (const { Config, Id } of containers())
      if (key in Config.Labels && (value ?? Config.Labels[key]) === Config.Labels[key]) console.log(Id)
  },
  logs: () => {
    const file = path(`${find().Id}.log`)
    const lines = existsSync(file) ? readFileSync(file, "utf8").trimEnd().split("\n") : []
    for (const [stream, time, line] of lines
      .slice(-Number(flags("tail")[0] ?? lines.length))
      .map((text) => JSON.parse(text))) {
      process[stream].write(`${words.includes("--timestamps") ? `${time} ` : ""}${line}\n`)
    }
  },
  kill: () =>
    stateOf(find()).Running
      ? kill(find())
      : fail(`Cannot kill container: ${subject}: Container ${find().Id} is not running`),
  rm: async () => {
    const container = find()
    if (stateOf(container).Running) await kill(container)
    rmSync(path(`${container.Id}.container`), { force: true })
  }
}

await commands[verb]()
