"""The parts of the widget Crack Compare."""
