"""Teaching a detector with outlined photographs, and checking that it has become better."""
