"""Trainings as their users write them, which know nothing of us. They use a GPU if there is one."""

import os
import tempfile
import time
import warnings

from scenario import run_named

STEP_SECONDS = 0.04


def rows(count):
    import torch

    torch.manual_seed(0)
    inputs = torch.randn(count, 16)
    return torch.utils.data.TensorDataset(inputs, inputs.sum(1, keepdim=True))


def lightning_fit(data=None, **options):
    import lightning
    import torch

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(16, 1)

        def training_step(self, batch, _):
            time.sleep(STEP_SECONDS)
            loss = torch.nn.functional.mse_loss(self.layer(batch[0]), batch[1])
            self.log("train_loss", loss, prog_bar=True)
            return loss

        def validation_step(self, batch, _):
            time.sleep(STEP_SECONDS)
            self.log("val_loss", torch.nn.functional.mse_loss(self.layer(batch[0]), batch[1]))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

    warnings.simplefilter("ignore")
    loaders = [torch.utils.data.DataLoader(one, 4) for one in (data or rows(160), rows(40))]
    options = {"max_epochs": 3, "logger": False, "enable_checkpointing": False} | options
    trainer = lightning.Trainer(**options)
    trainer.fit(Model(), *loaders)
    names = [type(one).__name__ for one in trainer.callbacks]
    print(f"result {trainer.callback_metrics['train_loss']:.4f}", names)


def lightning_default():
    lightning_fit()


def lightning_tqdm():
    from lightning.pytorch.callbacks import TQDMProgressBar

    lightning_fit(callbacks=[TQDMProgressBar()])


def lightning_no_bar():
    lightning_fit(enable_progress_bar=False)


def lightning_two_ranks():
    lightning_fit(rows(320), accelerator="cpu", devices=2, strategy="ddp")


def lightning_no_length():
    import torch

    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter([tuple(row) for row in rows(160)])

    lightning_fit(Stream())


def trainer_fit(folder, resumes=False, **options):
    import torch
    import transformers

    class Model(transformers.GPT2LMHeadModel):
        def forward(self, input_ids, labels):
            time.sleep(STEP_SECONDS)
            return super().forward(input_ids, labels=labels)

    torch.manual_seed(0)
    shape = transformers.GPT2Config(vocab_size=64, n_embd=16, n_layer=1, n_head=2)
    data = [{"input_ids": row, "labels": row} for row in torch.randint(64, (160, 8))]
    arguments = transformers.TrainingArguments(
        folder,
        per_device_train_batch_size=4,
        num_train_epochs=3,
        logging_steps=10,
        eval_strategy="epoch",
        save_steps=60,
        report_to=[],
        **options,
    )
    trainer = transformers.Trainer(
        Model(shape), arguments, train_dataset=data, eval_dataset=data[:80]
    )
    loss = trainer.train(resumes and f"{folder}/checkpoint-60").training_loss
    print(f"result {loss:.3f}", [type(one).__name__ for one in trainer.callback_handler.callbacks])


def trainer_default():
    with tempfile.TemporaryDirectory() as folder:
        trainer_fit(folder)


def trainer_no_bar():
    trainer_fit(os.environ["CHECKPOINTS"], disable_tqdm=True)


def trainer_resumed():
    trainer_fit(os.environ["CHECKPOINTS"], resumes=True)


def keras_fit(verbose):
    os.environ.setdefault("KERAS_BACKEND", "torch")
    import keras
    import numpy

    keras.utils.set_random_seed(0)
    inputs = numpy.random.rand(160, 16)
    wait = keras.layers.Lambda(lambda batch: time.sleep(STEP_SECONDS) or batch, output_shape=(16,))
    model = keras.Sequential([keras.Input((16,)), wait, keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    held = inputs[:40], inputs[:40].sum(1)
    fit = model.fit(inputs, inputs.sum(1), 4, epochs=3, validation_data=held, verbose=verbose)
    print(f"result {fit.history['loss'][-1]:.4f}")


def keras_default():
    keras_fit("auto")


def keras_no_bar():
    keras_fit(0)


def rich_loop():
    import torch
    from rich.progress import Progress

    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs, targets = (part.to(device) for part in rows(160).tensors)
    layer = torch.nn.Linear(16, 1).to(device)
    optimizer = torch.optim.SGD(layer.parameters(), 0.01)
    with Progress() as progress:
        task = progress.add_task("[green]Training", total=120)
        for _ in range(120):
            time.sleep(STEP_SECONDS)
            loss = torch.nn.functional.mse_loss(layer(inputs), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            progress.update(task, advance=1, loss=loss.item())
    print(f"result {loss:.4f}")


if __name__ == "__main__":
    run_named(globals())
