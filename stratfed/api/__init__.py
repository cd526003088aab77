"""Each study as one function, and its result. Commands call these."""
