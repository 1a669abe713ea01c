/** How the demo trains each of its models. `tickets` is how many tasks the warm start demonstrates. */

/** The tiny model knows no language, so it needs many more steps. They are cheap. */
export const recipes = {
  pretrained: {
    tickets: 27,
    warmStart: { maxSteps: 10, learningRate: 2e-3 },
    training: { maxSteps: 16, learningRate: 3e-4, tasksPerStep: 8, maxCompletionLength: 64 }
  },
  tiny: {
    tickets: 261,
    warmStart: { maxSteps: 100, learningRate: 3e-3 },
    training: { maxSteps: 25, learningRate: 1e-3, tasksPerStep: 8, maxCompletionLength: 64 }
  }
}
