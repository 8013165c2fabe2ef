"""The terms of a score, and their forms as sentences and pictures."""
