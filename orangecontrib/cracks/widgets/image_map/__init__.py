"""The parts that only Image Map uses."""
