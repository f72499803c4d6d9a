"""Find, sort and measure cracks in photographs of concrete."""
