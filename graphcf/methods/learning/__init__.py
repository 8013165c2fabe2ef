"""The default learns what each path is worth by predicting the latest events of its data."""
