"""TRL: `pip install 'toolgym[trl]'`, then `python examples/trl_grpo.py`. Two GRPO steps of a tiny model, on a CPU.

It shows the wiring. A model this small won't earn a reward, and the adapter warns that 32 tokens are too few.
examples/learning_curve is a whole run.
"""

from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

from toolgym.integrations.trl import environment_factory, rows

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

tokenizer = AutoTokenizer.from_pretrained(MODEL)
tokenizer.chat_template = qwen2_5_chat_template  # its own template has no tool calls; this one uses the same markers

GRPOTrainer(
    MODEL,
    args=GRPOConfig(
        "runs/grpo",
        max_steps=2,
        num_generations=2,
        per_device_train_batch_size=2,
        max_completion_length=32,
        logging_steps=1,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
    ),
    train_dataset=Dataset.from_list(rows(range(100))),
    processing_class=tokenizer,
    environment_factory=environment_factory(tools=["calendars_list"], partial_reward=True, max_completion_length=32),
).train()
