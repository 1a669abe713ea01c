"""The official async client. Prints its version, then answers each line {episodes, calls, seconds, size} with a time."""

import asyncio
import json
import os
import sys
import time
from importlib.metadata import version

URL = sys.argv[1]
# Left alone, the client would look for updates, and talk to the hosted platform or through a proxy.
os.environ.update(
    OPENREWARD_DISABLE_UPDATE_CHECK="1",
    OPENREWARD_LOG_LEVEL="CRITICAL",
    OPENREWARD_API_URL=URL,
    OPENREWARD_SESSION_URL=URL,
    no_proxy="127.0.0.1",
)

from openreward import AsyncOpenReward


async def episode(environment, calls: int, seconds: float, size: int) -> None:
    async with environment.session(split="train", index=0) as session:
        await session.get_prompt()
        await session.list_tools()
        for _ in range(calls):
            output = await session.call_tool("work", {"seconds": seconds, "size": size})
            assert len(output.blocks[0].text) == size


async def main() -> None:
    # Naming the variant saves it a redirect on every request.
    environment = AsyncOpenReward(api_key="fake-key", base_url=URL).environments.get("bench", variant="bench")
    print(f"openreward {version('openreward')}", flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        load = json.loads(line)
        episodes = load.pop("episodes")
        start = time.perf_counter()
        await asyncio.gather(*(episode(environment, **load) for _ in range(episodes)))
        print(time.perf_counter() - start, flush=True)


asyncio.run(main())
