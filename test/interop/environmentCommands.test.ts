import { beforeAll, expect, it } from "vitest"
import { cli, serve, succeed } from "../support/cli.ts"

let url: string
beforeAll(async () => void ({ url } = await serve()))

it("tools lists the shared tools and the chosen tasks' own", async () => {
  const tools = JSON.parse(await succeed("tools", "--env", url, "--indices", "0,2", "--json"))
  expect(tools.map(({ name }) => name)).toEqual(["order", "count_bolts", "count_hinges"])
  expect(tools[0]).toEqual({
    name: "order",
    description: "Place the order. This ends the task.",
    input_schema: { type: "object", properties: { quantity: { type: "integer" } }, required: ["quantity"] }
  })
})

it("with discovery off, tools lists only the shared ones and ignores the split", async () => {
  const text = await succeed("tools", "--env", url, "--no-discover-task-tools", "--split", "absent")
  expect(text.match(/^\w+/gm)).toEqual(["order"])
})

it("tools warns of a failed probe, and with --strict fails", async () => {
  expect(await cli("tools", "--env", url, "--indices", "0,7")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("count_bolts"),
    stderr: expect.stringMatching(/^warning: .*no task 7/)
  })
  expect(await cli("tools", "--env", url, "--split", "trian", "--strict")).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/^EnvironmentError: .*"trian".*\n.*train, test.*\n$/)
  })
})

it("call prints the text alone on stdout, or the whole result as JSON", async () => {
  expect(await cli("call", "--env", url, "--index", "1", "count_nails")).toEqual({
    status: 0,
    stdout: "8\n",
    stderr: "reward: null, finished: false\n"
  })
  const result = JSON.parse(await succeed("call", "--env", url, "--index", "1", "order", '{"quantity": 4}', "--json"))
  expect(result).toEqual({ text: "Ordered 4.", reward: 0, finished: true })
})

it("an environment is a URL or an image, and a container's flag needs an image", async () => {
  const said = async (...flags: Array<string>) => (await cli("tools", ...flags)).stderr.split("\n")[0]
  expect(await said()).toBe("InputError: No environment was given.")
  expect(await said("--env", url, "--image", "env")).toBe("InputError: Both --env and --image were given.")
  expect(await said("--env", url, "--replicas", "2")).toBe("InputError: A container's flag was given with --env.")
})

it("serve prints only its URL, and Ctrl-C stops it", async () => {
  const server = await serve()
  expect(await server.interrupt()).toMatchObject({ status: 130, stdout: `${server.url}\n` })
  await expect(fetch(server.url)).rejects.toThrow("fetch failed")
})

it("serve names a module that is missing", async () => {
  const { status, stderr } = await cli("serve", "absent.ts")
  expect([status, stderr.split("\n")[0]]).toEqual([1, "InputError: There is no file absent.ts."])
})

it("a bad flag is a short message on stderr, and help goes to stdout", async () => {
  expect(await cli("tools", "--env", url, "--jsno")).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/^Unrecognized flag: --jsno.*--json\nSee effect-grpo tools --help\.\n$/)
  })
  expect(await cli("train", "--help")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("--out DIR"),
    stderr: ""
  })
})
