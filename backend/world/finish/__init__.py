"""The finish: from the steps and the keys to one pose for each scene frame, by a solve that looks ahead."""
