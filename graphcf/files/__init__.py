"""Writing files safely: model archives, and tables of recommendations."""
