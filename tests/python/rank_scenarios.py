"""Real Lightning and Hugging Face, as two ranks on the CPU. The user cancels one at step 5."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

import torch
from scenario import eventually, logs, run_named

STEPS = 200
ROWS = [{"x": torch.ones(1)}] * 8 * STEPS


class Eight(torch.nn.Linear):
    def __init__(self):
        super().__init__(1, 1)

    def forward(self, x):
        return {"loss": super().forward(x).sum() * 0 + 8}


def cancel_at_step_five(step, callback, is_this_rank):
    if step == 5 and is_this_rank:
        assert logs(callback.run, "start")
        Path(os.environ["WARPWATCH_DIR"], f"{callback.run.id}.cancel").touch()
        assert eventually(lambda: callback.run.cancelled)


def with_lightning(has_callback, is_cancelled):
    import lightning

    from warpwatch.lightning import WarpwatchCallback

    callback = WarpwatchCallback()

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.eight = Eight()

        def training_step(self, batch, _):
            cancel_at_step_five(self.global_step, callback, is_cancelled)
            return self.eight(**batch)["loss"]

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

    trainer = lightning.Trainer(
        max_steps=STEPS,
        accelerator="cpu",
        devices=2,
        strategy="ddp",
        accumulate_grad_batches=4,
        callbacks=[callback] if has_callback else [],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(Module(), torch.utils.data.DataLoader(ROWS))
    return trainer.global_step


def with_transformers(has_callback, is_cancelled):
    from transformers import Trainer, TrainerCallback, TrainingArguments

    from warpwatch.transformers import WarpwatchCallback

    callback = WarpwatchCallback()

    class User(TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            cancel_at_step_five(state.global_step, callback, is_cancelled)

    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            max_steps=STEPS,
            use_cpu=True,
            ddp_backend="gloo",
            logging_steps=1,
            report_to=[],
            save_strategy="no",
        )
        callbacks = [User(), callback] if has_callback else []
        trainer = Trainer(Eight(), arguments, train_dataset=ROWS, callbacks=callbacks)
        return trainer.train().global_step


def be_rank(rank, port, train, on_all):
    os.environ.update(RANK=f"{rank}", LOCAL_RANK=f"{rank}", WORLD_SIZE="2", LOCAL_WORLD_SIZE="2")
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=f"{port}", GLOO_SOCKET_IFNAME="lo")
    torch.set_num_threads(1)
    store = torch.distributed.TCPStore("127.0.0.1", port)
    torch.distributed.init_process_group("gloo", store=store, rank=rank, world_size=2)
    steps = train(on_all or rank == 0, rank == int(on_all))
    torch.distributed.barrier()
    # A group that is left to Python's exit can abort the process there.
    torch.distributed.destroy_process_group()
    sys.stdout.write(f"\nstopped at {steps}\n")


def two_ranks(train, on_all):
    store = torch.distributed.TCPStore("127.0.0.1", 0, is_master=True, wait_for_workers=False)
    spawn = multiprocessing.get_context("spawn")
    ranks = [
        spawn.Process(target=be_rank, args=(rank, store.port, train, on_all)) for rank in (0, 1)
    ]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join()
    assert [rank.exitcode for rank in ranks] == [0, 0]


def lightning_on_all():
    two_ranks(with_lightning, on_all=True)


def lightning_on_rank_0():
    two_ranks(with_lightning, on_all=False)


def transformers_on_all():
    two_ranks(with_transformers, on_all=True)


def transformers_on_rank_0():
    two_ranks(with_transformers, on_all=False)


if __name__ == "__main__":
    run_named(globals())
