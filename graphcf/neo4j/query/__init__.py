"""Asking a published model: rendering a query, running it and reading its rows."""
