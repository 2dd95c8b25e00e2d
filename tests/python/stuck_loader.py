"""Training whose loader worker blocks for good. With the argument `sdk`, the loop is tracked."""

import os
import sys
import time

import torch


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 40

    def __getitem__(self, index):
        if index == 30:
            print(os.getpid(), flush=True)
            time.sleep(80)
        time.sleep(0.01)
        return torch.ones(256, 256)


weights = torch.ones(256, 256, device="cuda")
held = torch.ones(1 << 30, dtype=torch.uint8, device="cuda")
batches = torch.utils.data.DataLoader(Samples(), num_workers=1, multiprocessing_context="fork")
if sys.argv[1:] == ["sdk"]:
    import warpwatch

    batches = warpwatch.track(batches)
for batch in batches:
    (batch.cuda() @ weights).sum().item()
