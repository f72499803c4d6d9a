"""Running one job on many image files: the cache, resuming, and Dask."""
