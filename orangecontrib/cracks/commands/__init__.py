"""What each `orange-cracks` command does. Each function returns the exit status."""
