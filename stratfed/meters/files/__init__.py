"""From files to complete days. No message quotes a reading.

`read` runs these steps for meters, and `prices` for a tariff's file:

1. `sources` lists the files, and `formats` opens each as tables (`header` and `delimited` for
   text).
2. `day_rows`, `reading_rows` and `nem12` each understand one shape of export. For `reading_rows`,
   `description` first says what each column holds. What is left open goes to `questions`.
3. `series` turns stamped readings into whole days, with `clock` for daylight saving.
4. `days` joins each home's days and channels into a `Meter`.
"""
