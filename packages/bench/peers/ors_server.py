"""The official `openreward` server with one tool, on a free loopback port. Prints its URL, then serves."""

import asyncio
import os
import socket

os.environ.update(OPENREWARD_DISABLE_UPDATE_CHECK="1", OPENREWARD_LOG_LEVEL="CRITICAL")

import uvicorn
from openreward.environments import Environment, Server, TextBlock, ToolOutput, tool
from pydantic import BaseModel


class Work(BaseModel):
    seconds: float
    size: int


class Bench(Environment):
    @classmethod
    def list_splits(cls):
        return ["train"]

    @classmethod
    def list_tasks(cls, split):
        return [{}]

    def get_prompt(self):
        return [TextBlock(text="Work.")]

    @tool
    async def work(self, params: Work) -> ToolOutput:
        """Wait, then answer with so many characters."""
        await asyncio.sleep(params.seconds)
        return ToolOutput(blocks=[TextBlock(text="x" * params.size)])


listener = socket.create_server(("127.0.0.1", 0))
# Accepted sockets inherit this, which uvicorn's own listener would give them.
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(Server([Bench]).app, log_level="critical", timeout_keep_alive=60)).run(sockets=[listener])
