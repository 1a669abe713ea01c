import { call } from "./call.ts"
import { chat } from "./chat.ts"
import { demo, demoFlags } from "./demo.ts"
import { doctor } from "./doctor.ts"
import { evalCommand, evalFlags } from "./eval.ts"
import { exportCommand } from "./export.ts"
import { init } from "./init.ts"
import { report } from "./report.ts"
import { score } from "./score.ts"
import { serve } from "./serve.ts"
import { sft, sftFlags } from "./sft.ts"
import { tools } from "./tools.ts"
import { train, trainFlags } from "./train.ts"
import { worker } from "./worker.ts"

export const commands = [
  demo,
  doctor,
  init,
  train,
  evalCommand,
  sft,
  score,
  chat,
  exportCommand,
  report,
  tools,
  call,
  serve,
  worker
] as const

/** The flags of those that take settings from a config, or from the run that they resume. */
export const configurable = { train: trainFlags, eval: evalFlags, sft: sftFlags, demo: demoFlags }
