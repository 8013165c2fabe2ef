"""The numerical work behind the learned methods."""
