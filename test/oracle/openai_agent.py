"""An agent written with OpenAI's client alone: it lets the model read a ticket and notify someone, and prints the reward.

With "forgetful" it keeps only its system message and its last two messages.
"""

import json
import os
import sys

from openai import OpenAI

task, client = json.load(sys.stdin), OpenAI()
tools = [{"type": "function", "function": {"name": name}} for name in ("notify", "read")]
messages = [{"role": "system", "content": "ticket"}, {"role": "user", "content": "notify"}]
reward = 0
for _ in range(2):
    with client.chat.completions.stream(model=os.environ.get("OPENAI_MODEL", ""), messages=messages, tools=tools) as stream:
        calls = [event for event in stream if event.type == "tool_calls.function.arguments.done"]
        message = stream.current_completion_snapshot.choices[0].message
    if not calls:
        break
    arguments = json.loads(calls[0].arguments)
    if calls[0].name != "read":
        reward = int(messages[-1]["role"] == "tool" and arguments.get("person") == task["owner"])
        break
    call = {"id": message.tool_calls[0].id, "type": "function", "function": {"name": "read", "arguments": json.dumps(arguments, indent=1)}}
    messages.append({"role": "assistant", "content": message.content, "tool_calls": [call]})
    messages.append({"role": "tool", "tool_call_id": call["id"], "content": f"owner: {task['owner']}"})
    if "forgetful" in sys.argv:
        del messages[1:-2]
print("The episode is over.")
print(reward)
