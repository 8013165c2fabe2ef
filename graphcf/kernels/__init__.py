"""Compiled loops over plain arrays. Import them inside the function that needs them.

A kernel works on one block of rows and releases the GIL; `blocks.map_blocks` spreads the blocks
over threads. No row depends on another, so no result depends on the number of threads.
"""
