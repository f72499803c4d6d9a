"""From files to pixels: reading, folders, labels, splits, tiles and drawn anomalies."""
