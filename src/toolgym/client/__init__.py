"""The operator's clients: in process, or over a WebSocket, synchronous or not."""
