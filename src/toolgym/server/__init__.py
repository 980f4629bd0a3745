"""Transports. They translate between a wire format and a session or a seat, and hold no rules."""
