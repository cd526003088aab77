"""From files to complete days.

`sources` opens them as tables. `day_rows`, `reading_rows` and `nem12` each understand one shape,
and `days` assembles what they find. No message quotes a reading.
"""
