"""Spares GRPOTrainer the work that cannot change its result. It matters on a CPU, where tokens are the whole cost."""

import torch
from transformers import LlamaForCausalLM
from trl import GRPOTrainer
from trl.trainer.utils import entropy_from_logits, selective_log_softmax


def read_once(model, ids, mask, positions):
    """Returns the attention cache of these prompts. One that several rollouts share goes through the model once."""
    _, group = ids.unique(dim=0, return_inverse=True)
    firsts = [group.tolist().index(number) for number in range(group.max() + 1)]
    cache = model.model(ids[firsts], mask[firsts], positions[firsts], use_cache=True).past_key_values
    cache.batch_select_indices(group)
    return cache


def positions_of(mask):
    return (mask.cumsum(1) - 1).clamp(min=0)


class ThriftyLlama(LlamaForCausalLM):
    @torch.no_grad()
    def generate(self, input_ids, attention_mask, **options):
        cache = read_once(self, input_ids[:, :-1], attention_mask[:, :-1], positions_of(attention_mask)[:, :-1])
        return super().generate(input_ids, attention_mask=attention_mask, cache=cache, **options)


class ThriftyTrainer(GRPOTrainer):
    def compute_loss(self, model, inputs, **options):
        """Leaves out each group whose rollouts all earned the same. With no KL term, its gradient is 0."""
        telling = inputs["advantages"] != 0
        if not telling.any():
            return torch.zeros((), requires_grad=True)
        inputs = {name: value[telling] if value.dim() else value for name, value in inputs.items()}
        return super().compute_loss(model, inputs, **options)

    def _get_per_token_logps_and_entropies(self, model, ids, mask, completion_length, **_):
        cut, positions = -completion_length - 1, positions_of(mask)
        cache = read_once(model, ids[:, :cut], mask[:, :cut], positions[:, :cut])
        logits = model(ids[:, cut:-1], mask[:, :-1], positions[:, cut:-1], cache=cache).logits
        return selective_log_softmax(logits, ids[:, cut + 1 :]), entropy_from_logits(logits.detach()), None
