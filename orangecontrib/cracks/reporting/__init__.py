"""Writing a survey as tables, masks and a report. No network runs here."""
