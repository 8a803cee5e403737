"""Trains a tiny model. Usage: CONFIG STEPS [CHECKPOINT]. Rank 0 writes result.json."""

import json
import sys
from pathlib import Path

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

from joulepod.huggingface import EnergyCallback

config, steps, *checkpoint = sys.argv[1:]
sizes = {"vocab_size": 32, "n_positions": 16, "n_embd": 16, "n_layer": 1, "n_head": 1}
model = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0))
data = [{"input_ids": row, "labels": row} for row in torch.randint(32, (256, 16))]
arguments = TrainingArguments(
    "out",
    max_steps=int(steps),
    per_device_train_batch_size=2,
    gradient_accumulation_steps=2,
    logging_steps=2,
    include_num_input_tokens_seen=True,
    report_to="tensorboard",
    use_cpu=True,
    disable_tqdm=True,
)
callback = EnergyCallback(config=config)
trainer = Trainer(model, arguments, train_dataset=data, callbacks=[callback])
trainer.train(*checkpoint)
if trainer.is_world_process_zero():
    # A log on one rank alone must not wait for the others.
    trainer.log({"note": 1})
    result = {"gpus": len(callback.usage.gpus), "history": trainer.state.log_history}
    Path("result.json").write_text(json.dumps(result))
