"""How Python loops end, and how a cancel goes through nested ones."""

import contextlib
import itertools
import os
import sys
import time
from pathlib import Path

from scenario import run_named

from warpwatch import Run, track


def raises():
    for n in track(range(10)):
        print(1 / (4 - n))


def raises_and_recovers():
    with contextlib.suppress(ZeroDivisionError):
        for _, n in enumerate(track(range(10))):
            print(1 / (4 - n))


def is_interrupted():
    for n in track(range(10)):
        if n == 4:
            raise KeyboardInterrupt


def exits():
    for n in track(range(10)):
        if n == 4:
            sys.exit(2)


def returns():
    for n in track(range(10)):
        if n == 4:
            return


def is_zipped():
    for _ in zip(range(10), track(itertools.count(), total=10)):
        pass


def is_sliced():
    list(itertools.islice(track(range(10)), 4))


def drops_its_run_in_an_exception():
    def work():
        run = Run("work", 10)
        run.tick(4)
        raise ValueError

    try:
        work()
    except ValueError as error:
        print(repr(error))


def epoch(number):
    """The user cancels the second."""
    batches = track(range(300), "epoch")
    for batch in batches:
        if (number, batch) == (1, 20):
            Path(os.environ["WARPWATCH_DIR"], f"{batches.id}.cancel").touch()
        time.sleep(0.01 if number == 1 else 0)
    print(number)
    return batches


def tracked_epochs():
    for number in track(range(4), "training"):
        epoch(number)


def last_epoch():
    for number in track(range(2), "training"):
        epoch(number)


def plain_epochs():
    with Run("training"):
        for number in range(4):
            epoch(number)


def trials_that_look():
    for number in range(4):
        _ = epoch(number).cancelled


run_named(globals())
