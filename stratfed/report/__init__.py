"""Results on disk: figures, tables and the HTML page."""
