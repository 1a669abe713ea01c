/** What the stand-in engine runs for Toolathlon Gym's image. */
import { Effect } from "effect"
import { OrsServer } from "../../../packages/ors/src/index.ts"
import { gym } from "./gym.ts"

const address = { host: process.env.HOST, port: Number(process.env.PORT) }
await Effect.runPromise(Effect.scoped(Effect.andThen(OrsServer.serve(gym(), address), Effect.never)))
