spec_version: 1
name: toolgym
version: 0.1.0
type: space
runtime: fastapi
app: toolgym.server.space:app
port: 7860
validation:
  reward: {range: [0, 1], floor_margin: 0.5}
  resources: {cpu: 1, memory_mb: 2048, disk_mb: 1024, episode_timeout_s: 3600}
  capabilities:
    verifier: {kind: reward_channel}
    task_api: true
  types:
    tags: [tool-use, calendar]
  network: {mode: no-network}
