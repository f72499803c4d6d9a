"""Orange tables, learners and models around the core: the only place that knows both."""
