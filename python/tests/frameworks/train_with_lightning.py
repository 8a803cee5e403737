"""Trains a tiny model. Usage: PACKAGE CONFIG STEPS RANKS STRATEGY [CHECKPOINT]."""

import importlib
import json
import sys
from pathlib import Path

import torch

package, config, steps, ranks, strategy, *checkpoint = sys.argv[1:]
pl = importlib.import_module(package)

from joulepod.lightning import EnergyCallback  # noqa: E402


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)

    def training_step(self, batch):
        loss = self.layer(batch).square().mean()
        self.log("loss", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def on_train_end(self):
        if self.trainer.is_global_zero:
            usage = self.trainer.callbacks[0].usage
            Path("result.json").write_text(json.dumps({"gpus": len(usage.gpus)}))


if __name__ == "__main__":
    trainer = pl.Trainer(
        accelerator="cpu",
        devices=int(ranks),
        strategy=strategy,
        max_steps=int(steps),
        accumulate_grad_batches=2,
        log_every_n_steps=2,
        callbacks=[EnergyCallback(tokens_per_step=64, config=config)],
        logger=pl.loggers.CSVLogger(".", version=0),
        enable_progress_bar=False,
    )
    data = torch.utils.data.DataLoader(torch.randn(256, 4), batch_size=2)
    trainer.fit(Model(), data, ckpt_path=checkpoint[0] if checkpoint else None)
