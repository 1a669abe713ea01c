"""Environments on the server of `openreward` or of `ors-sdk`, as the argument says. Prints a loopback URL, then serves."""

import os
import socket
import sys

os.environ["OPENREWARD_DISABLE_UPDATE_CHECK"] = "1"
os.environ["OPENREWARD_LOG_LEVEL"] = "CRITICAL"

import uvicorn
from pydantic import BaseModel

IS_PLATFORM_SDK = sys.argv[1] == "openreward"
if IS_PLATFORM_SDK:
    from openreward.environments import Environment, Server, TextBlock, ToolOutput, terminal, tool
    from openreward.environments.types import ListToolsOutput, Message, ToolCallBlock, ToolResultBlock, ToolSpec
else:
    from ors import Environment, ListToolsOutput, Server, TextBlock, ToolOutput, ToolSpec, tool


class EchoInput(BaseModel):
    text: str


class Echo(Environment):
    open_sessions = 0
    all_sessions = 0

    def __init__(self, task_spec, secrets):
        super().__init__(task_spec)
        self.secrets = secrets

    def setup(self):
        Echo.open_sessions += 1
        Echo.all_sessions += 1

    def teardown(self):
        Echo.open_sessions -= 1

    @classmethod
    def list_splits(cls):
        return ["train"]

    @classmethod
    def list_tasks(cls, split):
        return [{"word": "red", "weight": 1.0}, {"word": "green", "weight": 2.0}]

    def get_prompt(self):
        secret = self.secrets.get("token", "")
        return [TextBlock(text=f"open={Echo.open_sessions} all={Echo.all_sessions} secret_length={len(secret)}")]

    def list_task_tools(self):
        return ListToolsOutput(tools=[ToolSpec(name="hint", description="Show the word.", input_schema=None)])

    @tool
    def echo(self, params: EchoInput) -> ToolOutput:
        """Say the word."""
        if params.text == "raise":
            raise RuntimeError("boom")
        right = params.text == self.task_spec["word"]
        return ToolOutput(blocks=[TextBlock(text=params.text)], reward=float(right), finished=right)

    @tool(shared=False)
    def hint(self) -> ToolOutput:
        """Show the word."""
        return ToolOutput(blocks=[TextBlock(text=self.task_spec["word"])])


environments = [Echo]
if IS_PLATFORM_SDK:

    class Graded(Echo):
        @terminal
        @tool
        def grade(self, params: EchoInput) -> ToolOutput:
            """Grade the reply."""
            return ToolOutput(blocks=[], reward=float(params.text == self.task_spec["word"]), finished=True)

    class Judged(Echo):
        def get_messages(self):
            return [
                Message(role="system", blocks=[TextBlock(text="Be kind.")]),
                Message(role="user", blocks=[TextBlock(text="Go.")]),
                Message(role="assistant", blocks=[ToolCallBlock(id="a", name="hint", input={"n": 1.0})]),
                Message(role="user", blocks=[ToolResultBlock(tool_call_id="a", blocks=[TextBlock(text="A colour.")])]),
            ]

        async def score_group(self, candidates):
            """Counts the blocks that are not text. The second task's judge is down."""
            if self.task_spec["word"] == "green":
                raise RuntimeError("The judge is down.")
            return [sum(block.type != "text" for turn in one.messages for block in turn.blocks) for one in candidates]

    environments += [Graded, Judged]

listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
# Both servers log to stdout, which nobody reads from here on.
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
uvicorn.Server(uvicorn.Config(Server(environments).app, log_level="critical")).run(sockets=[listener])
