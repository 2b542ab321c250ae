"""One of the two processes of test_workers.py. Arguments: a folder for its findings, then a `marionette` command."""

import hashlib
import json
import os
import sys
from pathlib import Path

import torch

from marionette_fights import cli
from marionette_fights.backend.training import pipeline, workers

RANK, FOLDER = int(os.environ["RANK"]), Path(sys.argv.pop(1))
findings = {}


def weight_and_gradient(network):
    return [network.weight.item(), network.weight.grad.item()]


def unlike_network():
    """Its weight is 1 on the first worker and 2 on the second. Its loss has a gradient of 2 or 6, and no bias in it."""
    network = torch.nn.Linear(1, 1)
    torch.nn.init.constant_(network.weight, 1.0 + RANK)
    return network, lambda: (2.0 + 4.0 * RANK) * network.weight.sum()


def train_and_record(pair, *arguments, train=pipeline.train_pair):
    def digest():
        return hashlib.sha256(torch.nn.utils.parameters_to_vector(pair.parameters()).detach().numpy()).hexdigest()

    findings["before"], findings["draw"] = digest(), torch.rand(4).tolist()
    train(pair, *arguments)
    findings["after"] = digest()
    (FOLDER / f"{RANK}.json").write_text(json.dumps(findings))


torch.manual_seed(0)
workers.joined(torch.device("cpu"))

network, loss = unlike_network()
with workers.sharing(network, loss) as shared_loss:
    workers.backward(shared_loss())
findings["shared"] = weight_and_gradient(network)

pipeline.train_pair = train_and_record
cli.main()
