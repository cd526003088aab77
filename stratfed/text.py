"""Users' text in the files that we write."""

FORMULA_STARTS = ("=", "+", "-", "@")


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    if text.lstrip().startswith(FORMULA_STARTS):
        return f"'{text}"
    return text
