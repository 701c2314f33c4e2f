"""A bare `grpc.aio` relay: for each move it sends both seats a fixed message of the given size, and does nothing else.

Run as `python -m benchmarks.service_relay SIZE`. It prints its port, and ends when its stdin does.
"""

import asyncio
import sys
from typing import Any

import grpc

from referee.v1.referee_pb2 import PlayRequest, PlayResponse


def _message(size: int, **fields: Any) -> bytes:
    response = PlayResponse(**fields)
    event = response.update.events.add()
    event.text = "x" * max(0, size - response.ByteSize() - 4)
    return response.SerializeToString()


async def main(size: int) -> None:
    asking = _message(size, update={"decision": {"id": 1, "moves": [{}]}})
    accepting = _message(size, verdict={"decision_id": 1, "accepted": True})
    waiting: dict[str, asyncio.Future[Any]] = {}

    async def play(_: object, context: Any) -> None:
        # The two streams that show the same token are a match.
        token = PlayRequest.FromString(await context.read()).join.token
        if token in waiting:
            other, inbox = waiting.pop(token), asyncio.Queue[bytes]()
            outbox = asyncio.Queue[bytes]()
            other.set_result((outbox, inbox))
            inbox.put_nowait(asking)
        else:
            waiting[token] = asyncio.get_running_loop().create_future()
            inbox, outbox = await waiting[token]
        try:
            while True:
                await context.write(await inbox.get())
                if await context.read() is grpc.aio.EOF:
                    return
                outbox.put_nowait(asking)
                await context.write(accepting)
        except grpc.aio.BaseError:
            return

    server = grpc.aio.server()
    handlers: dict[str, Any] = {"Play": grpc.stream_stream_rpc_method_handler(play)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("referee.v1.RefereeService", handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await server.stop(0)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
