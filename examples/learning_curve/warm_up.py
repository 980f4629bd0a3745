"""Trains on exported solutions, only until the model sometimes succeeds."""

import json
import subprocess
import sys

import torch
from policy import BASE_MODEL, FAMILY, LEVEL, TOOL, load, play

SOLVED_SEEDS = "0-399"
CHECK_SEEDS = range(500, 540)  # of the train split, and never trained on
ENOUGH = 0.5  # the share of sampled episodes that must pass
BATCH, STEPS_BETWEEN_CHECKS, LEARNING_RATE = 4, 10, 2e-4


def export_solutions(out):
    run, solutions = out / "reference.db", out / "solutions.jsonl"
    toolgym = [sys.executable, "-m", "toolgym"]
    tasks = ["office", "--seeds", SOLVED_SEEDS, "--family", FAMILY, "--level", str(LEVEL), "--tools", TOOL]
    subprocess.run([*toolgym, "eval", *tasks, "--agent", "reference", "--out", run], check=True)
    subprocess.run([*toolgym, "export", run, "--passed-only", "--out", solutions], check=True)
    return [json.loads(line) for line in solutions.read_text().splitlines()]


def loss_of(model, tokenizer, example):
    """Returns the loss on the assistant's first message, which is the call."""
    request, answer = example["messages"][:2]
    for call in answer["tool_calls"]:  # OpenAI's format holds arguments as text, and chat templates take a dict
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    options = {"tools": example["tools"], "return_dict": False, "return_tensors": "pt"}
    prompt = tokenizer.apply_chat_template([request], add_generation_prompt=True, **options)
    whole = tokenizer.apply_chat_template([request, answer], **options)[:, :-1]  # less the newline after the turn
    targets = whole[0, prompt.shape[1] :]
    logits = model(whole[:, :-1], logits_to_keep=len(targets)).logits[0]
    return torch.nn.functional.cross_entropy(logits, targets)


def warm_up(out):
    examples = export_solutions(out)
    torch.manual_seed(0)
    model, tokenizer = load(BASE_MODEL)
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0, fused=True)
    checks = []
    for step, start in enumerate(range(0, len(examples), BATCH), 1):
        loss = sum(loss_of(model.train(), tokenizer, example) for example in examples[start : start + BATCH]) / BATCH
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % STEPS_BETWEEN_CHECKS == 0:
            episodes = play(model, tokenizer, CHECK_SEEDS, "train", sample=True)
            success = sum(episode["passed"] for episode in episodes) / len(episodes)
            checks.append({"solutions": step * BATCH, "loss": loss.item(), "success": success})
            print(checks[-1], flush=True)
            if success >= ENOUGH:
                model.save_pretrained(out / "warm-up")
                (out / "warm-up.json").write_text(json.dumps(checks))
                return
    sys.exit(f"After {len(examples)} solutions, the model still passes under {ENOUGH:.0%}. Export more seeds.")
