"""Rewrites a date from year to day, by the policy of `times`, so that its spellings compare as equal text.

It takes one value at a time, and keeps a date that does not exist, since that may be a typing error.
"""

from libc.string cimport memcmp

from isopleth.algorithms.tables.times import BIRTH_PIVOT_YEAR, MONTH_NAMES

cdef enum:
    MONTH_WIDTH = 9

cdef bytes padded_months = "".join([name.ljust(MONTH_WIDTH) for name in MONTH_NAMES]).encode()
cdef const char* MONTHS = padded_months
cdef int PIVOT_YEAR = BIRTH_PIVOT_YEAR


cdef struct Part:
    int number
    int digits  # 0 for a month's name


cdef inline bint is_digit(uint8_t letter) noexcept nogil:
    return c"0" <= letter <= c"9"


cdef inline bint is_letter(uint8_t letter) noexcept nogil:
    return letter >= c"a"


cdef int read_parts(const uint8_t* text, int size, Part* parts, bint* has_slash) noexcept nogil:
    """Reads three numbers or months' names, and returns where they end; 0 if the text starts otherwise."""
    cdef int at = 0, place, start, month
    for place in range(3):
        while place and at < size and text[at] in b" ,./-":
            has_slash[0] |= text[at] == c"/"
            at += 1
        start, parts[place] = at, Part(0, 0)
        while at < size and is_digit(text[at]) and at - start <= 4:
            parts[place] = Part(10 * parts[place].number + text[at] - c"0", at - start + 1)
            at += 1
        if parts[place].digits > 4:
            return 0
        if at > start:
            if place < 2 and at + 2 < size and text[at] in b"snrt" and text[at + 1] in b"tdh" and text[at + 2] in b" ,":
                at += 2
            continue
        while at < size and is_letter(text[at]):
            at += 1
        for month in range(12 if 3 <= at - start <= MONTH_WIDTH else 0):
            if not memcmp(text + start, MONTHS + MONTH_WIDTH * month, at - start):
                parts[place].number = month + 1
        if not parts[place].number:
            return 0
    return at


cdef int write(int number, int width, uint8_t* out) noexcept nogil:
    cdef int at
    width = max(width, 4 if number > 999 else 3 if number > 99 else 0)
    for at in reversed(range(width)):
        out[at] = c"0" + number % 10
        number //= 10
    out[width] = c" "
    return width + 1


cdef int as_iso(const uint8_t* text, Py_ssize_t size, uint8_t* out) noexcept nogil:
    """Writes a lower-case date and its time, in twice `LONGEST_DATE` bytes at most. 0 if it is no date."""
    cdef Part parts[3]
    cdef Part year, month, day
    cdef bint has_slash = False, has_time = False
    cdef int end = read_parts(text, size, parts, &has_slash) if 6 <= size <= LONGEST_DATE else 0, at, length
    if not end:
        return 0
    if parts[0].digits == 4:
        year, month, day = parts[0], parts[1], parts[2]
    else:
        day, month, year = parts[0], parts[1], parts[2]
        if not day.digits or month.digits and day.number <= 12 < month.number:
            day, month = month, day
        if year.digits == 2 and (has_slash or not month.digits):
            year = Part(year.number + (2000 if year.number < PIVOT_YEAR else 1900), 4)
    # Slashes mark a date even if it is mistyped. Other marks are also those of phone and account numbers.
    if not (day.digits and year.digits and day.digits + month.digits <= 5) or not (
        has_slash or year.digits == 4 and month.number <= 12 and day.number <= 31 and day.digits <= 2
    ):
        return 0
    length = write(year.number, year.digits, out)
    length += write(month.number, 2, out + length)
    length += write(day.number, 2, out + length)
    for at in range(end, size):
        if is_letter(text[at]) and text[at] not in b"tz":
            return 0
        has_time |= c"1" <= text[at] <= c"9"
        out[length + at - end] = c" " if is_letter(text[at]) else text[at]
    return length + (size - end) * has_time
