"""Similarities, and the search for each node's nearest neighbours."""
