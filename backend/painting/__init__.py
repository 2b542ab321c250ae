"""Every painter behind one interface: ours, pretrained ones and the paper's."""
