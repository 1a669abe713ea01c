"""Plays one episode with each official client, and with TRL's adapter. Reads {url, name, calls}; prints what each saw."""

import json
import os
import sys

request = json.load(sys.stdin)
# The clients log to stdout.
results, sys.stdout = sys.stdout, sys.stderr

# Left alone, the client would look for updates, and talk to the hosted platform or through a proxy.
os.environ.update(
    OPENREWARD_DISABLE_UPDATE_CHECK="1",
    OPENREWARD_LOG_LEVEL="CRITICAL",
    OPENREWARD_API_URL=request["url"],
    OPENREWARD_SESSION_URL=request["url"],
    OPENREWARD_API_KEY="fake-key",
    TRL_EXPERIMENTAL_SILENCE="1",
    no_proxy="127.0.0.1",
)

import ors.client
from openreward import OpenReward
from openreward.api.errors import ToolCallError
from trl.experimental.openreward import OpenRewardSpec


def call(session, name, arguments):
    try:
        output = session.call_tool(name, arguments)
        return {"text": output.blocks[0].text, "reward": output.reward, "finished": output.finished}
    except ToolCallError as error:
        return {"error": error.detail}
    except ors.client.ToolCallError as error:
        return {"error": str(error)}


def play(environment):
    with environment.session(task=environment.get_task("train", 1)) as session:
        return {
            "splits": environment.list_splits(),
            "tasks": [task.task_spec for task in environment.list_tasks("train")],
            "shared": [tool.name for tool in environment.list_tools()],
            "tools": [tool.name for tool in session.list_tools()],
            "prompt": session.get_prompt()[0].text,
            "results": [call(session, name, arguments) for name, arguments in request["calls"]],
        }


def play_with_trl():
    """The calls that GRPOTrainer makes on a rollout's environment."""
    spec = OpenRewardSpec(request["url"], env_name=request["name"], indices=[1], task_tools_discovery_index=0)
    row = spec.train_dataset[0]
    rollout = spec.environment_factory()
    prompt = rollout.reset(**row)
    echoed = rollout.echo(text=rollout.hint())
    rewards = spec.reward_funcs(environments=[rollout])
    rollout._close()
    return {"word": row["word"], "prompt": prompt, "echoed": echoed, "rewards": rewards}


with ors.client.ORS(base_url=request["url"], api_key="fake-key") as reference:
    seen = {
        "openreward": play(OpenReward(api_key="fake-key", base_url=request["url"]).environments.get(request["name"])),
        "ors-sdk": play(reference.environment(request["name"])),
        "trl": play_with_trl(),
    }
print(json.dumps(seen), file=results)
