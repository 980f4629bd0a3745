"""Whatever reads a request and calls the tools: models, scripts, Python callables and outside commands."""
