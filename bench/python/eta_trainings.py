"""Whole trainings, from their imports on, whose logs under `exec` are traces in bench/eta/traces.

Each is what its framework's users write, and knows nothing of us. It uses a GPU if there is one.
"""

import argparse
import os
import tempfile
from typing import Any

import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("loop", choices=["lightning", "trainer", "keras", "tqdm", "rich", "printed"])
parser.add_argument("--epochs", type=int, default=4)
parser.add_argument("--steps", type=int, default=200, help="in each epoch")
parser.add_argument("--validation", type=int, default=0, help="batches after each epoch")
parser.add_argument("--width", type=int, default=128)
parser.add_argument("--batch", type=int, default=16)
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--compile", action="store_true")
parser.add_argument("--resume", type=int, default=0, help="the step that a bar jumps to")
options = parser.parse_args()
device = "cuda" if torch.cuda.is_available() else "cpu"
TOKENS, LENGTH = 256, 64


class Texts(torch.utils.data.Dataset):
    def __init__(self, batches: int) -> None:
        self.rows: int = batches * options.batch

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        row = (torch.arange(LENGTH) * (1 + index % 7) + index) % TOKENS
        return {"input_ids": row, "labels": row.roll(-1)}


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = options.width
        layer = nn.TransformerEncoderLayer(width, 4, 4 * width, batch_first=True)
        self.layers = nn.Sequential(nn.Embedding(TOKENS, width), layer, nn.Linear(width, TOKENS))
        if options.compile:
            self.compile()

    def forward(self, input_ids: torch.Tensor, labels: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"loss": nn.functional.cross_entropy(self.layers(input_ids).mT, labels)}


def loader(batches: int) -> Any:
    return torch.utils.data.DataLoader(Texts(batches), options.batch, num_workers=options.workers)


def with_lightning() -> None:
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.model = Model()

        def training_step(self, batch: dict[str, torch.Tensor]) -> Any:
            return self.model(**batch)["loss"]

        def validation_step(self, batch: dict[str, torch.Tensor]) -> None:
            self.log("val_loss", self.model(**batch)["loss"])

        def configure_optimizers(self) -> Any:
            return torch.optim.AdamW(self.parameters())

    with tempfile.TemporaryDirectory() as folder:
        trainer = lightning.Trainer(max_epochs=options.epochs, default_root_dir=folder)
        held = loader(options.validation) if options.validation else None
        trainer.fit(Module(), loader(options.steps), held)


def with_trainer() -> None:
    import transformers

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=options.epochs,
            per_device_train_batch_size=options.batch,
            per_device_eval_batch_size=options.batch,
            dataloader_num_workers=options.workers,
            eval_strategy="epoch" if options.validation else "no",
            logging_steps=50,
            report_to=[],
        )
        data = {"train_dataset": Texts(options.steps), "eval_dataset": Texts(options.validation)}
        transformers.Trainer(Model(), arguments, **data).train()


def with_keras() -> None:
    os.environ.setdefault("KERAS_BACKEND", "torch")
    import keras

    def data(batches: int) -> tuple[Any, Any]:
        images = torch.rand(batches * options.batch, 24, 24, 1)
        return images.numpy(), images.mean((1, 2)).numpy()

    layers = [keras.layers.Conv2D(options.width // 4, 3, activation="relu") for _ in range(2)]
    model = keras.Sequential([*layers, keras.layers.Flatten(), keras.layers.Dense(1)])
    model.compile("adam", "mse")
    held = data(options.validation) if options.validation else None
    model.fit(*data(options.steps), options.batch, options.epochs, validation_data=held)


class ByHand:
    def __init__(self) -> None:
        self.model = Model().to(device)
        self.optimizer = torch.optim.AdamW(self.model.parameters())

    def loss_of(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.model(**{name: rows.to(device) for name, rows in batch.items()})["loss"]

    def step(self, batch: dict[str, torch.Tensor]) -> float:
        self.optimizer.zero_grad()
        (loss := self.loss_of(batch)).backward()
        self.optimizer.step()
        return float(loss.item())

    def validate(self) -> None:
        with torch.no_grad():
            for batch in loader(options.validation):
                self.loss_of(batch).item()


def with_tqdm() -> None:
    from tqdm import tqdm

    training = ByHand()
    for epoch in range(options.epochs):
        for batch in (bar := tqdm(loader(options.steps), f"Epoch {epoch + 1}/{options.epochs}")):
            bar.set_postfix(loss=training.step(batch), refresh=False)
        training.validate()


def with_rich() -> None:
    from rich.progress import Progress

    training, step = ByHand(), options.resume
    with Progress() as progress:
        task = progress.add_task("Training", total=step + options.epochs * options.steps)
        for _ in range(options.epochs):
            for batch in loader(options.steps):
                progress.update(task, loss=training.step(batch), completed=(step := step + 1))
            training.validate()


def with_printed() -> None:
    training = ByHand()
    for epoch in range(1, options.epochs + 1):
        for step, batch in enumerate(loader(options.steps), 1):
            loss = training.step(batch)
            if step % 10 == 0:
                where = f"epoch {epoch}/{options.epochs} step {step}/{options.steps}"
                print(f"{where} loss {loss:.4f}", flush=True)
        training.validate()


if __name__ == "__main__":
    globals()[f"with_{options.loop}"]()
