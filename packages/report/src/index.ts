export * as Mlflow from "./Mlflow.ts"
export * as Otlp from "./Otlp.ts"
export * as Report from "./Report.ts"
export * as TensorBoard from "./TensorBoard.ts"
