"""The floor: a WebSocket that sends each frame back, on uvicorn with no framework and no compression."""

import socket
import sys

import uvicorn
from starlette.responses import Response


async def app(scope, receive, send):
    if scope["type"] == "http":
        await Response()(scope, receive, send)
    elif scope["type"] == "websocket":
        await receive()
        await send({"type": "websocket.accept"})
        while (message := await receive())["type"] == "websocket.receive":
            await send({"type": "websocket.send", "text": message["text"]})


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
settings = {"ws": "websockets-sansio", "ws_per_message_deflate": False, "lifespan": "off", "log_level": "error"}
uvicorn.Server(uvicorn.Config(app, **settings)).run([listener])
