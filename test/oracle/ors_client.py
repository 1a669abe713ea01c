"""Plays one episode with the official `openreward` client. Reads {url, name, calls}; prints what it saw."""

import json
import os
import sys

request = json.load(sys.stdin)

# Left alone, the client would look for updates, and talk to the hosted platform or through a proxy.
os.environ.update(
    OPENREWARD_DISABLE_UPDATE_CHECK="1",
    OPENREWARD_LOG_LEVEL="CRITICAL",
    OPENREWARD_API_URL=request["url"],
    OPENREWARD_SESSION_URL=request["url"],
    no_proxy="127.0.0.1",
)

from openreward import OpenReward
from openreward.api.errors import ToolCallError


def call(session, name, arguments):
    try:
        output = session.call_tool(name, arguments)
        return {"text": output.blocks[0].text, "reward": output.reward, "finished": output.finished}
    except ToolCallError as error:
        return {"error": error.detail}


environment = OpenReward(api_key="fake-key", base_url=request["url"]).environments.get(request["name"])
with environment.session(task=environment.get_task("train", 1)) as session:
    seen = {
        "splits": environment.list_splits(),
        "tasks": [task.task_spec for task in environment.list_tasks("train")],
        "shared": [tool.name for tool in environment.list_tools()],
        "tools": [tool.name for tool in session.list_tools()],
        "prompt": session.get_prompt()[0].text,
        "results": [call(session, name, arguments) for name, arguments in request["calls"]],
    }
print(json.dumps(seen))
