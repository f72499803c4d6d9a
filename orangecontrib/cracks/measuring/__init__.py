"""From one photograph to its cracks' lines and widths, in pixels, and its image quality."""
