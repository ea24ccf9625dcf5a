"""Columns from JSON objects of texts and nulls, such as the service stores. It is several times as quick as Arrow's reader."""

import numpy as np
import pyarrow as pa

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

cdef enum:
    WORD = 8  # bytes that are read and copied at a time
    NULL_SIZE = -1


cdef inline uint64_t zero_bytes(uint64_t word) noexcept nogil:
    """The high bit of the lowest byte that is zero, and perhaps of later ones."""
    return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL


cdef extern from *:
    int trailing_zeros "__builtin_ctzll"(uint64_t) nogil


cdef inline uint8_t* next_mark(uint8_t* at) noexcept nogil:
    """The next quote or backslash."""
    cdef uint64_t word, found
    while True:
        memcpy(&word, at, WORD)
        found = zero_bytes(word ^ 0x2222222222222222ULL) | zero_bytes(word ^ 0x5C5C5C5C5C5C5C5CULL)
        if found:
            return at + trailing_zeros(found) // 8
        at += WORD


cdef inline unsigned hexadecimal(const uint8_t* digits) noexcept nogil:
    cdef unsigned number = 0
    cdef int at
    for at in range(4):
        number = 16 * number + (digits[at] & 15) + 9 * (digits[at] > c"9")
    return number & 0xFFFF


cdef inline uint8_t* put_utf8(unsigned point, uint8_t* out) noexcept nogil:
    cdef int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000), at
    out[0] = (0xFF80 >> more | point >> 6 * more) & 0xFF if more else point
    for at in range(1, more + 1):
        out[at] = 0x80 | point >> 6 * (more - at) & 0x3F
    return out + more + 1


cdef inline uint8_t* read_text(uint8_t* start, const uint8_t* end, int32_t* size) noexcept nogil:
    """Undoes the escapes in place, and returns where the closing quote ends."""
    cdef uint8_t* at = next_mark(start)
    cdef uint8_t* out = at
    cdef unsigned point
    while at < end and at[0] != c'"':
        point, at = at[0], at + 1
        if point != c"\\":
            out[0], out = point, out + 1
            continue
        point, at = at[0], at + 1
        if point == c"u":
            point, at = hexadecimal(at), at + 4
            if 0xD800 <= point < 0xDC00 and at[0] == c"\\":
                point, at = 0x10000 + ((point & 0x3FF) << 10 | hexadecimal(at + 2) & 0x3FF), at + 6
        elif point in b"bfnrt":
            point = 8 if point == c"b" else 12 if point == c"f" else 10 if point == c"n" else 13 if point == c"r" else 9
        out = put_utf8(point, out)
    size[0] = out - start
    return at + 1


def text_columns(bytes objects, Py_ssize_t count, names):
    """For each name, its values in the `count` objects. Other keys are skipped."""
    cdef bytearray copy = bytearray(objects)
    copy += b'"' * (4 * WORD)  # so that every search ends
    cdef Py_ssize_t width = len(names), row = -1, column = 0, tried
    cdef bytes spelt = b"".join([name.encode() for name in names])
    cdef const char* letters = spelt
    cdef const int32_t[::1] name_starts = np.cumsum([0, *[len(name.encode()) for name in names]], dtype=np.int32)
    cdef int32_t[:, ::1] starts = np.empty((width, count), np.int32), sizes = np.full((width, count), NULL_SIZE, np.int32)
    cdef uint8_t* first = copy
    cdef uint8_t* end = first + len(objects)
    cdef uint8_t* at = first
    cdef uint8_t* key
    cdef uint8_t* value
    cdef int32_t key_size, size
    with nogil:
        while at < end and row < count:
            if at[0] != c'"':
                row, at = row + (at[0] == c"{"), at + 1
                continue
            key = at + 1
            at = read_text(key, end, &key_size)
            while at < end and at[0] != c'"' and at[0] != c"n":
                at += 1
            if at >= end or at[0] == c"n":
                continue
            value = at + 1
            at = read_text(value, end, &size)
            # Keys mostly come in one order, so the search starts after the last that was found.
            for tried in range(width if row >= 0 else 0):
                column = column + 1 if column + 1 < width else 0
                if key_size == name_starts[column + 1] - name_starts[column]:
                    if not memcmp(key, letters + name_starts[column], key_size):
                        starts[column, row], sizes[column, row] = value - first, size
                        break
    if row + 1 != count or at > end:
        raise ValueError(f"These are not {count} JSON objects.")
    return [gathered(first, starts[column], sizes[column]) for column in range(width)]


cdef gathered(const uint8_t* text, const int32_t[::1] starts, const int32_t[::1] sizes):
    cdef Py_ssize_t count = len(sizes), row
    cdef int32_t[::1] offsets = np.zeros(count + 1, np.int32)
    cdef uint8_t[::1] validity = np.zeros(count // 8 + 1, np.uint8)
    for row in range(count):
        offsets[row + 1] = offsets[row] + max(sizes[row], 0)
        validity[row >> 3] |= (sizes[row] != NULL_SIZE) << (row & 7)
    cdef uint8_t[::1] data = np.empty(offsets[count] + 2 * WORD, np.uint8)
    with nogil:
        for row in range(count):
            if sizes[row] > 2 * WORD:
                memcpy(&data[offsets[row]], text + starts[row], sizes[row])
            elif sizes[row] > 0:
                memcpy(&data[offsets[row]], text + starts[row], 2 * WORD)
    buffers = [pa.py_buffer(validity.base), pa.py_buffer(offsets.base), pa.py_buffer(data.base)]
    return pa.Array.from_buffers(pa.string(), count, buffers)
