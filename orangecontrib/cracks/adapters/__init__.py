"""Orange tables, learners and models that wrap the core, which itself imports no Orange."""
