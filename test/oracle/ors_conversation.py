"""Holds a conversation through the official client. Reads {url, name, replies}; prints what it saw."""

import json
import os
import sys

request = json.load(sys.stdin)
# The client logs to stdout.
results, sys.stdout = sys.stdout, sys.stderr
# Left alone, it would look for updates, and talk to the hosted platform or through a proxy.
os.environ.update(OPENREWARD_DISABLE_UPDATE_CHECK="1", OPENREWARD_LOG_LEVEL="CRITICAL", no_proxy="127.0.0.1")
os.environ.update(OPENREWARD_API_URL=request["url"], OPENREWARD_SESSION_URL=request["url"])

from openreward import OpenReward

environment = OpenReward(api_key="fake-key", base_url=request["url"]).environments.get(request["name"])
with environment.session(task=environment.get_task("train", 0)) as session:
    messages = session.get_messages(format="openrouter")
    outputs = [session.call_terminal_tool(reply) for reply in request["replies"]]
answers = [[output.blocks[0].text, output.reward, output.finished] for output in outputs]
print(json.dumps({"messages": messages, "answers": answers}), file=results)
