"""The example workflows under Help > Example Workflows."""
