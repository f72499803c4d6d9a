"""The parts that only Youden Calibrator uses."""
