"""From files to pixels: reading, EXIF, folders, labels, splits and tiles."""
