"""Gymnasium: `pip install 'toolgym[gymnasium]'`, then `python examples/gymnasium_loop.py`."""

import json

import gymnasium

env = gymnasium.make("toolgym.integrations.gymnasium:toolgym/Tasks-v1", tools=["common"])
observation, info = env.reset(seed=7)
print(json.loads(observation)["prompt"], f"\n{len(info['tools'])} tools")

# A policy would write these. An action that is not a call is the agent's last words.
for action in (json.dumps({"name": "calendars_list", "arguments": {}}), "I give up."):
    observation, reward, terminated, truncated, info = env.step(action)
    print(f"reward {reward}, terminated {terminated}, truncated {truncated}")
