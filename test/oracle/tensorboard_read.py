"""Reads a folder's scalars with TensorBoard's own reader, as {tag: [[step, value], ...]}."""

import json
import sys

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

events = EventAccumulator(json.load(sys.stdin), size_guidance={"scalars": 0}).Reload()
json.dump({tag: [[one.step, one.value] for one in events.Scalars(tag)] for tag in events.Tags()["scalars"]}, sys.stdout)
