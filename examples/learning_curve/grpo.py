"""Trains the warmed-up model with TRL's GRPO, on the environment's own reward."""

from datasets import Dataset
from policy import FAMILY, LEVEL, MAX_TOKENS, TOOL, load
from thrifty import ThriftyTrainer
from transformers.trainer_utils import get_last_checkpoint
from trl import GRPOConfig

from toolgym.integrations.trl import environment_factory, rows

STEPS, TASKS_A_STEP, ROLLOUTS_A_TASK = 100, 8, 6
SEEDS = range(1000, 3000)


def grpo(out):
    model, tokenizer = load(out / "warm-up")
    config = GRPOConfig(
        out / "grpo",
        max_steps=STEPS,
        per_device_train_batch_size=TASKS_A_STEP * ROLLOUTS_A_TASK,
        num_generations=ROLLOUTS_A_TASK,
        max_completion_length=MAX_TOKENS,
        max_tool_calling_iterations=1,
        learning_rate=1e-5,
        warmup_steps=3,
        beta=0,
        gradient_checkpointing=False,
        use_cpu=True,
        bf16=False,
        logging_steps=1,
        save_steps=5,
        save_total_limit=2,
        disable_tqdm=True,
        report_to="none",
    )
    trainer = ThriftyTrainer(
        model,
        args=config,
        train_dataset=Dataset.from_list(rows(SEEDS, family=FAMILY, level=LEVEL, split="train")),
        processing_class=tokenizer,
        environment_factory=environment_factory("office", tools=[TOOL]),
    )
    trainer.train(resume_from_checkpoint=get_last_checkpoint(config.output_dir))
