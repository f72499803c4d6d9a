"""A survey of a structure: its photographs, scales, limits and reviews, and its file."""
