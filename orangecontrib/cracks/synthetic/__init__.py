"""Drawn cracks, confetti and look-alikes for training, and the generated sample images."""
