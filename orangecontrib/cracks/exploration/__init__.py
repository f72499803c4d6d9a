"""Part two: embeddings, clusters and their profiles, and the search for wrong labels."""
