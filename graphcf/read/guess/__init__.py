"""Which column is which, decided on a sample of the table."""
