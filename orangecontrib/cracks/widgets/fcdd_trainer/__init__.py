"""The parts that only FCDD Trainer uses."""
