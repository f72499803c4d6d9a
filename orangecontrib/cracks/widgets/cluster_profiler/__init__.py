"""The parts that only Cluster Profiler uses."""
