"""Reads one number from lower-case text, and rewrites it without currency, grouping or spare zeros."""

from libc.math cimport NAN, isfinite, pow


cdef int decimal_mark(const uint8_t* text, int start, int end) noexcept nogil:
    """Its place, `end` if there is none, or -1 if the marks make no number.

    A last comma is the decimal mark unless three digits follow it.
    """
    cdef int at, last = end, points = 0, commas = 0, previous = -1
    for at in range(start, end):
        if not is_digit(text[at]):
            if previous >= 0 and at - previous not in (3, 4):
                return -1
            points, commas, last, previous = points + (text[at] == c"."), commas + (text[at] == c","), at, at
    if last == end or end - last == 4 and (points > 1 and not commas or commas and not points):
        return end
    return last if (points if text[last] == c"." else commas) == 1 else -1


cdef int read_number(const uint8_t* text, Py_ssize_t size, uint8_t* out, double* number) noexcept nogil:
    """Writes up to `LONGEST_NUMBER` bytes, and returns how many; 0, with NaN, if it is no number."""
    cdef int start = 0, end, at, mark, length = 0, decimals = 0, exponent = 0, exponent_sign = 1, tail
    cdef bint is_negative = False, has_digits = False
    cdef double digits = 0
    number[0] = NAN
    if size >= LONGEST_NUMBER - 1:
        return 0
    # Ledgers write -100 as `100-` or `(100)`.
    while size and text[size - 1] == c" ":
        size -= 1
    if size and text[size - 1] == c"-":
        is_negative, size = True, size - 1
    elif size and text[0] == c"(" and text[size - 1] == c")":
        is_negative, start, size = True, 1, size - 1
    while start < size and text[start] in b" $+-":
        is_negative, start = is_negative or text[start] == c"-", start + 1
    end = start
    while end < size and (is_digit(text[end]) or text[end] in b",."):
        has_digits, end = has_digits or is_digit(text[end]), end + 1
    tail = end
    if tail + 1 < size and text[tail] == c"e":
        exponent_sign, tail = -1 if text[tail + 1] == c"-" else 1, tail + 1 + (text[tail + 1] in b"+-")
        while tail < size and is_digit(text[tail]) and exponent < 1000:
            exponent, tail = 10 * exponent + text[tail] - c"0", tail + 1
    for at in range(tail, size):
        has_digits &= text[at] in b" $%"
    mark = decimal_mark(text, start, end) if has_digits else -1
    if mark < 0:
        return 0
    at = end
    while at > mark and (text[at - 1] == c"0" or at - 1 == mark):
        at -= 1
    if is_negative:
        out[0], length = c"-", 1
    for at in range(start, at):
        if at == mark:
            if length == is_negative:
                out[length], length = c"0", length + 1
            out[length], length = c".", length + 1
        elif is_digit(text[at]) and (length > is_negative or text[at] != c"0"):
            digits, decimals = 10 * digits + text[at] - c"0", decimals + (at > mark)
            out[length], length = text[at], length + 1
    if digits == 0:
        out[0], number[0] = c"0", 0
        return 1
    for at in range(end, tail):
        out[length], length = text[at], length + 1
    digits /= pow(10, decimals - exponent_sign * exponent)
    number[0] = (-digits if is_negative else digits) if isfinite(digits) else NAN
    return length


def number_of(str text):
    """NaN if it is none."""
    cdef uint8_t out[LONGEST_NUMBER]
    cdef double number
    cdef bytes data = text.encode()
    read_number(data, len(data), out, &number)
    return number
