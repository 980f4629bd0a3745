"""Warms a small model up, trains it with GRPO, and measures it on the test split. See docs/learning-curve.md.

`python examples/learning_curve/run.py [FOLDER]` does all of it. After an interruption, the same command carries on.
"""

import json
import sys
from pathlib import Path

import torch
from grpo import STEPS, grpo
from policy import BASE_MODEL, load, play
from report import draw, print_results
from warm_up import warm_up

TEST_SEEDS = range(150)
PLAYS = {"greedy": 1, "sampled": 4}  # of each seed

out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/learning-curve")
out.mkdir(parents=True, exist_ok=True)
trained = out / "grpo" / f"checkpoint-{STEPS}"

if not (out / "warm-up.json").exists():
    warm_up(out)
if not (trained / "trainer_state.json").exists():
    grpo(out)

episodes = {decoding: {} for decoding in PLAYS}
for stage, model in {"base": BASE_MODEL, "warm-up": out / "warm-up", "grpo": trained}.items():
    for decoding, plays in PLAYS.items():
        path = out / f"test-{stage}-{decoding}.json"
        if not path.exists():
            torch.manual_seed(0)
            seeds = [seed for seed in TEST_SEEDS for _ in range(plays)]
            path.write_text(json.dumps(play(*load(model), seeds, "test", sample=decoding == "sampled")))
        episodes[decoding][stage] = json.loads(path.read_text())

log = json.loads((trained / "trainer_state.json").read_text())["log_history"]
rewards = [entry["reward"] for entry in log if "reward" in entry]
print_results(episodes)
draw(json.loads((out / "warm-up.json").read_text()), rewards, episodes, out / "learning-curve.png")
