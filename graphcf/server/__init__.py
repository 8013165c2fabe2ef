"""`graphcf serve`: models behind HTTP, and a page to run them from. It needs the extra `serve`."""
