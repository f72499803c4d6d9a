"""The parts that only Crack Measure uses."""
