"""Reads one date from lower-case text, by the policy of `times`, and rewrites it in UTC from year to second.

A date that does not exist is rewritten too, since that may be a typing error.
"""

from libc.math cimport NAN, isnan
from libc.string cimport memcmp, memcpy

from isopleth.algorithms.tables.number_text cimport is_digit

from isopleth.algorithms.tables.times import BIRTH_PIVOT_YEAR, MONTH_NAMES

cdef enum:
    MONTH_WIDTH = 9
    MINUTES_PER_DAY = 1440
    FIRST_YEAR = 1600  # digits alone are a year, or a date, only from here to `LAST_YEAR`
    LAST_YEAR = 2099

cdef bytes padded_months = "".join([name.ljust(MONTH_WIDTH) for name in MONTH_NAMES]).encode()
cdef const char* MONTHS = padded_months
# A bit for each letter that a month's name has there, so that most words are soon ruled out.
cdef unsigned FIRST_LETTERS = sum({1 << (ord(name[0]) & 31) for name in MONTH_NAMES})
cdef unsigned SECOND_LETTERS = sum({1 << (ord(name[1]) & 31) for name in MONTH_NAMES})
cdef int PIVOT_YEAR = BIRTH_PIVOT_YEAR


cdef struct Part:
    int number
    int digits  # 0 for a month's name


cdef struct Clock:
    int hour, minute, second, microsecond
    int offset  # minutes ahead of UTC


cdef inline bint is_letter(uint8_t letter) noexcept nogil:
    return letter >= c"a"


cdef inline Part read_digits(const uint8_t* text, int size, int* at, int limit) noexcept nogil:
    cdef Part part = Part(0, 0)
    while at[0] < size and is_digit(text[at[0]]) and part.digits < limit:
        part = Part(10 * part.number + text[at[0]] - c"0", part.digits + 1)
        at[0] += 1
    return part


cdef int read_parts(const uint8_t* text, int size, Part* parts, bint* has_slash) noexcept nogil:
    """Reads three numbers or months' names, and returns where they end; 0 if the text starts otherwise."""
    cdef int at = 0, place, start, month
    cdef const char* name
    for place in range(3):
        while place and at < size and text[at] in b" ,./-":
            has_slash[0] |= text[at] == c"/"
            at += 1
        start, parts[place] = at, read_digits(text, size, &at, 5)
        if parts[place].digits > 4:
            return 0
        if parts[place].digits:
            if place < 2 and at + 2 < size and text[at] in b"snrt" and text[at + 1] in b"tdh" and text[at + 2] in b" ,":
                at += 2
            continue
        if at + 3 > size or not FIRST_LETTERS >> (text[at] & 31) & SECOND_LETTERS >> (text[at + 1] & 31) & 1:
            return 0
        while at < size and is_letter(text[at]):
            at += 1
        for month in range(12 if 3 <= at - start <= MONTH_WIDTH else 0):
            name = MONTHS + MONTH_WIDTH * month
            if (text[start] == name[0]) & (text[start + 2] == name[2]) and not memcmp(text + start, name, at - start):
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


cdef double days_since_year_zero(int year, int month, int day) noexcept nogil:
    if not (year >= 1000 and 1 <= month <= 12 and 1 <= day <= 31):
        return NAN
    # A year that starts in March ends with its leap day.
    year, month = year - (month < 3), (month + 9) % 12
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day


cdef int[7] MICROSECONDS = [0, 100_000, 10_000, 1000, 100, 10, 1]  # in the last of so many decimals


cdef bint read_clock(const uint8_t* text, int size, Clock* clock) noexcept nogil:
    """False unless the text is a time of day, or nothing."""
    cdef int at = 0, sign, offset
    cdef Part digits
    while at < size and text[at] in b" ,t":
        at += 1
    clock.hour = read_digits(text, size, &at, 2).number
    at += at < size and text[at] == c":"
    clock.minute = read_digits(text, size, &at, 2).number
    at += at < size and text[at] == c":"
    clock.second = read_digits(text, size, &at, 2).number
    at += at < size and text[at] == c"."
    digits = read_digits(text, size, &at, 6)
    clock.microsecond, clock.offset = digits.number * MICROSECONDS[digits.digits], 0
    while at < size and is_digit(text[at]):
        at += 1
    while at < size and text[at] in b" z":
        at += 1
    if at + 2 == size and text[at] in b"ap" and text[at + 1] == c"m":
        clock.hour, at = clock.hour % 12 + 12 * (text[at] == c"p"), size
    elif at + 3 == size and not memcmp(text + at, b"utc", 3):
        at = size
    elif at < size and text[at] in b"+-":
        sign, at = 1 if text[at] == c"+" else -1, at + 1
        offset = 60 * read_digits(text, size, &at, 2).number
        at += at < size and text[at] == c":"
        clock.offset = sign * (offset + read_digits(text, size, &at, 2).number)
    return at == size


cdef int days_in_month(int year, int month) noexcept nogil:
    if month == 2:
        return 28 + (year % 4 == 0 and (year % 100 != 0 or year % 400 == 0))
    return 30 if month in (4, 6, 9, 11) else 31


cdef void to_utc(int* year, int* month, int* day, Clock* clock) noexcept nogil:
    cdef int minutes = 60 * clock.hour + clock.minute - clock.offset
    while minutes < 0:
        minutes, day[0] = minutes + MINUTES_PER_DAY, day[0] - 1
    day[0] += minutes // MINUTES_PER_DAY
    clock.hour, clock.minute, clock.offset = minutes % MINUTES_PER_DAY // 60, minutes % 60, 0
    if day[0] < 1:
        year[0], month[0] = year[0] - (month[0] == 1), (month[0] + 10) % 12 + 1
        day[0] += days_in_month(year[0], month[0])
    elif day[0] > days_in_month(year[0], month[0]):
        day[0] -= days_in_month(year[0], month[0])
        year[0], month[0] = year[0] + (month[0] == 12), month[0] % 12 + 1


cdef int write_clock(const Clock* clock, uint8_t* out) noexcept nogil:
    """Midnight is left out, so that it equals the bare date."""
    cdef int length = 0
    if clock.hour or clock.minute or clock.second or clock.microsecond:
        length += write(clock.hour, 2, out + length)
        length += write(clock.minute, 2, out + length)
        length += write(clock.second, 2, out + length)
    return length + (write(clock.microsecond, 6, out + length) if clock.microsecond else 0)


cdef int read_bare_digits(const uint8_t* text, int size, uint8_t* out, double* days) noexcept nogil:
    """`1964`, which stands for the middle of that year, or `19640614`."""
    cdef int at = 0, year = read_digits(text, size, &at, 4).number, month = 7, day = 1
    if size == 8:
        month = read_digits(text, size, &at, 2).number
        day = read_digits(text, size, &at, 2).number
    if at < size or not FIRST_YEAR <= year <= LAST_YEAR:
        return 0
    days[0] = days_since_year_zero(year, month, day)
    memcpy(out, text, size)
    return size


cdef int read_date(const uint8_t* text, Py_ssize_t size, bint month_first, uint8_t* out, double* days) noexcept nogil:
    """Writes up to `LONGEST_DATE` bytes, and returns how many; 0 if it is no date. `days` may be NaN."""
    cdef Part parts[3]
    cdef Part year, month, day
    cdef Clock clock
    cdef bint has_slash = False
    cdef int end, length
    days[0] = NAN
    if (size == 4 or size == 8) and read_bare_digits(text, size, out, days):
        return size
    end = read_parts(text, size, parts, &has_slash) if 6 <= size <= LONGEST_DATE else 0
    if not end:
        return 0
    if parts[0].digits == 4:
        year, month, day = parts[0], parts[1], parts[2]
    else:
        day, month, year = parts[0], parts[1], parts[2]
        if not day.digits or month.digits and day.number <= 12 and (month_first or month.number > 12):
            day, month = month, day
        if year.digits == 2 and (has_slash or not month.digits):
            year = Part(year.number + (2000 if year.number < PIVOT_YEAR else 1900), 4)
    # Slashes mark a date even if it is mistyped. Other marks are also those of phone and account numbers.
    if not (day.digits and year.digits and day.digits + month.digits <= 5) or not (
        has_slash or year.digits == 4 and month.number <= 12 and day.number <= 31 and day.digits <= 2
    ):
        return 0
    if not read_clock(text + end, size - end, &clock):
        return 0
    days[0] = days_since_year_zero(year.number, month.number, day.number)
    days[0] += (60 * (60 * clock.hour + clock.minute - clock.offset) + clock.second) / 86400.0
    if clock.offset:
        if isnan(days[0]):  # a date that does not exist cannot be moved, so it stays text and keeps its zone
            return 0
        to_utc(&year.number, &month.number, &day.number, &clock)
    length = write(year.number, year.digits, out)
    length += write(month.number, 2, out + length)
    length += write(day.number, 2, out + length)
    return length + write_clock(&clock, out + length)


def days_of(str text, bint month_first=False):
    """NaN unless it is a date that may exist."""
    cdef uint8_t out[LONGEST_DATE]
    cdef double days
    cdef bytes data = text.encode()
    read_date(data, len(data), month_first, out, &days)
    return days


def month_first_vote(str text):
    """1 if the date can only start with its month's number, -1 if only with its day's, and else 0."""
    cdef Part parts[3]
    cdef bint has_slash = False
    cdef bytes data = text.encode()[:LONGEST_DATE]
    if not (read_parts(data, len(data), parts, &has_slash) and 0 < parts[0].digits <= 2 and parts[1].digits):
        return 0
    return (parts[1].number > 12) - (parts[0].number > 12)
