"""Training as people write it, on a real GPU. The `plain_` ones know nothing of Warpwatch."""

import tempfile
import time

import torch
from scenario import run_named
from torch import nn

STEPS = 300


class Fit(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(16, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, x, labels):
        time.sleep(0.02)  # stands for a larger model
        return {"loss": (self.layers(x) - labels).square().mean()}


def examples(count):
    torch.manual_seed(1)
    return [{"x": x, "labels": x.sum(0, keepdim=True)} for x in torch.randn(count, 16)]


def plain_tqdm():
    from tqdm import tqdm

    loader = torch.utils.data.DataLoader(examples(800), batch_size=8, num_workers=2)
    model = Fit().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), 0.01)
    for _ in tqdm(range(3), "epochs"):
        for batch in (bar := tqdm(loader, leave=False)):
            loss = model(batch["x"].cuda(), batch["labels"].cuda())["loss"]
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            bar.set_postfix(loss=loss.item())


def nested_loops():
    from gpu_clock import keep_busy

    from warpwatch import track

    loader = torch.utils.data.DataLoader(examples(800), batch_size=8, num_workers=2)
    model = Fit().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), 0.01)
    for _ in track(range(3), "epochs", id="epochs"):
        for batch in (run := track(loader, "batches")):
            loss = model(batch["x"].cuda(), batch["labels"].cuda())["loss"]
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            run.value("loss", loss)
        keep_busy(0.05)  # the script ends with the GPU still at work


def plain_trainer(*callbacks):
    from transformers import Trainer, TrainingArguments

    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder, max_steps=STEPS, learning_rate=0.01, logging_steps=10, report_to=[]
        )
        Trainer(Fit(), arguments, train_dataset=examples(800), callbacks=list(callbacks)).train()


def trainer_callback():
    from warpwatch.transformers import WarpwatchCallback

    plain_trainer(WarpwatchCallback())


def lightning_callback():
    import lightning

    from warpwatch.lightning import WarpwatchCallback

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.fit = Fit()

        def training_step(self, batch, _):
            return self.fit(**batch)["loss"]

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters(), 0.01)

    trainer = lightning.Trainer(
        max_epochs=3,
        accelerator="gpu",
        callbacks=[WarpwatchCallback()],
        logger=False,
        enable_checkpointing=False,
    )
    trainer.fit(Module(), torch.utils.data.DataLoader(examples(800), batch_size=8))


run_named(globals())
