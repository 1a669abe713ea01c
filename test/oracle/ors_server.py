"""An environment on the official `openreward` server, on a free loopback port. Prints its URL, then serves."""

import os
import socket

os.environ["OPENREWARD_DISABLE_UPDATE_CHECK"] = "1"
os.environ["OPENREWARD_LOG_LEVEL"] = "CRITICAL"

import uvicorn
from openreward.environments import Environment, Server, TextBlock, ToolOutput, tool
from openreward.environments.types import ListToolsOutput, ToolSpec
from pydantic import BaseModel


class EchoInput(BaseModel):
    text: str


class Echo(Environment):
    open_sessions = 0

    def __init__(self, task_spec, secrets):
        super().__init__(task_spec)
        self.secrets = secrets

    def setup(self):
        Echo.open_sessions += 1

    def teardown(self):
        Echo.open_sessions -= 1

    @classmethod
    def list_splits(cls):
        return ["train"]

    @classmethod
    def list_tasks(cls, split):
        return [{"word": "red", "weight": 1.0}, {"word": "green", "weight": 2.0}]

    def get_prompt(self):
        return [TextBlock(text=f"sessions={Echo.open_sessions} secret_length={len(self.secrets.get('token', ''))}")]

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


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(Server([Echo]).app, log_level="critical")).run(sockets=[listener])
