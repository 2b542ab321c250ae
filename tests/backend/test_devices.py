"""Cards that are counted but cannot run a kernel. They are stand-ins."""

import pytest
import torch

from marionette_fights.backend.devices import DeviceChoice, choose_device, pick_device
from marionette_fights.backend.errors import MarionetteError

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def cards(monkeypatch):
    """Makes torch count a card for each argument, which says whether it works."""
    ones = torch.ones

    def install(*working):
        def ones_on_a_card(*shape, device=None, **options):
            if str(device).startswith("cuda") and not working[torch.device(device).index]:
                raise RuntimeError(f"{NO_KERNEL}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1")
            return ones(*shape, **options)

        monkeypatch.setattr(torch, "ones", ones_on_a_card)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(working))
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)

    return install


def test_a_card_that_works_is_taken_without_a_word(cards):
    cards(True, True)
    assert choose_device() == choose_device("cuda") == DeviceChoice(torch.device("cuda:0"))
    assert choose_device("cuda:1") == DeviceChoice(torch.device("cuda:1"))


@pytest.mark.parametrize(("working", "device"), [((False,), "cpu"), ((False, True), "cuda:1")])
def test_a_card_that_fails_is_passed_over_with_the_reason(cards, caplog, working, device):
    cards(*working)
    assert pick_device() == torch.device(device)
    assert f"Running on {device}" in caplog.text and f"cannot use cuda:0 ({NO_KERNEL})" in caplog.text


def test_a_device_that_is_asked_for_is_never_swapped(cards):
    cards(False)
    assert choose_device("cpu") == DeviceChoice(torch.device("cpu"))
    with pytest.raises(MarionetteError, match=f"{NO_KERNEL}.*choose the device auto or cpu"):
        pick_device("cuda")


def test_doctor_gives_the_reason(cards, marionette):
    cards(False)
    status, output, _ = marionette("doctor", "--only=simulate")
    assert status == 0 and "Device: Running on cpu" in output and NO_KERNEL in output
    status, output, _ = marionette("doctor", "--only=simulate", "--device=cuda")
    assert status == 1 and "NOT READY" in output and NO_KERNEL in output
