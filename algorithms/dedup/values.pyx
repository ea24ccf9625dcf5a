"""Records reduced to what comparing needs, in arrays that grow.

A value is its letters and digits, a byte each, with the high bit set on the first of each word. A record
also has a sketch, a one-permutation MinHash of its trigrams, which ranks candidates without their text.
"""

from collections import namedtuple

import numpy as np

cimport cython
from libc.string cimport memchr, memset

from isopleth.algorithms.tables.date_text cimport LONGEST_DATE, as_iso

# Weights hold only for the rules of comparison that they were learned under, so each change makes an edition.
# The first knows no dates, years, dialling codes, short forms or replaced words.
EDITION = 2

cdef uint8_t CODES[128]
CODES = ["0123456789abcdefghijklmnopqrstuvwxyz".find(chr(point)) + 1 for point in range(128)]

cdef enum:
    FIRST_FOREIGN = 37
    FOREIGN_CODES = 89
    SKETCHED = 80  # letters of one value, so that long boilerplate does not drown the rest
    PLACEHOLDER_SLOTS = 4096

PLACEHOLDERS = (
    "na nan nil none null undefined unk unknown missing blank empty tbd tba notavailable notapplicable "
    "notknown notgiven notprovided notspecified unspecified nodata noemail nophone noname "
    "noaddress xx xxx xxxx xxxxx 123456789 1234567890 19000101 18991230 99991231"
)
cdef uint64_t PLACEHOLDER_HASHES[PLACEHOLDER_SLOTS]


cdef int read_letters(const uint8_t* source, Py_ssize_t size, uint8_t* out, uint64_t* whole) noexcept nogil:
    """Writes the letters of folded UTF-8 text and a hash of them all; returns how many were written."""
    cdef Py_ssize_t at = 0
    cdef int length = 0
    cdef unsigned point, code, start = WORD_START
    cdef uint64_t digest = 0
    while at < size:
        point = source[at]
        at += 1
        if point < 128:
            code = CODES[point]
        else:
            while at < size and source[at] & 0xC0 == 0x80:
                point = point << 6 | source[at] & 0x3F
                at += 1
            code = FIRST_FOREIGN + point % FOREIGN_CODES
        if code == 0:
            start = WORD_START
        # A column read as numbers has lost its leading zeros, so they never count.
        elif code != ZERO or length:
            digest = (digest + point) * 0x9E3779B97F4A7C15ULL
            digest ^= digest >> 29
            if length < LONGEST:
                out[length] = code | start
                length += 1
            start = 0
    if length == 0 and size == 1 and source[0] == b"0":
        out[0], length, digest = ZERO | WORD_START, 1, 1
    whole[0] = mixed(digest) | 1
    return length


cdef inline bint is_placeholder(const uint8_t* text, int length, uint64_t digest) noexcept nogil:
    cdef int at
    if length == 0 or PLACEHOLDER_HASHES[digest >> 52] == digest:
        return True
    for at in range(1, length):
        if (text[at] ^ text[0]) & LETTER:
            return False
    return length >= 6


cdef void note_placeholder(bytes word):
    cdef uint8_t letters[LONGEST]
    cdef uint64_t digest
    read_letters(word, len(word), letters, &digest)
    PLACEHOLDER_HASHES[digest >> 52] = digest


for _word in PLACEHOLDERS.split():
    note_placeholder(_word.encode())


def with_room(array, size):
    """`array`, or a longer copy of it if it has fewer than `size` items."""
    # A view of a view keeps the first alive, so handing views back would grow a chain with every call.
    array = array if isinstance(array, np.ndarray) else array.base
    if len(array) >= size:
        return array
    # From the start of a cache line, so that each sketch takes only one.
    room = np.zeros((size + size // 2) * array.itemsize + SKETCH, np.uint8)
    longer = room[-room.ctypes.data % SKETCH:][:len(room) - SKETCH].view(array.dtype)
    longer[:len(array)] = array
    return longer


Shapes = namedtuple("Shapes", "lengths digit_shares are_streets are_dates are_emails")


@cython.final
cdef class Values:
    def __init__(self, width, edition):
        self.width, self.edition = width, edition
        self.text, self.sketches = np.zeros(1, np.uint8), np.zeros(1, np.uint8)
        self.hashes, self.contents = np.zeros(1, np.uint64), np.zeros(1, np.uint64)
        self.emails, self.row_ranks = np.zeros(width, np.int64), np.zeros(1, np.uint32)
        self.starts, self.sources = np.zeros(1, np.int64), np.zeros(1, np.int32)

    @property
    def value_hashes(self):
        return np.asarray(self.hashes[:self.size * self.width]).reshape(self.size, self.width)

    @property
    def content_hashes(self):
        return np.asarray(self.contents[:self.size])

    @property
    def source_codes(self):
        return np.asarray(self.sources[:self.size])

    @property
    def ranks(self):
        return np.asarray(self.row_ranks[:self.size])

    def reserve(self, rows, letters):
        """Makes room for this many more."""
        end = self.size + rows
        # A date may gain a century and two zeros.
        self.text = with_room(self.text, self.starts[self.size * self.width] + letters * 4 // 3 + 1)
        self.starts = with_room(self.starts, end * self.width + 1)
        self.hashes = with_room(self.hashes, end * self.width)
        self.contents = with_room(self.contents, end)
        self.sources = with_room(self.sources, end)
        self.row_ranks = with_room(self.row_ranks, end)
        self.sketches = with_room(self.sketches, end * SKETCH)

    def append(self, const uint8_t[::1] data, const int64_t[::1] offsets, const int32_t[::1] sources):
        """Adds rows. `offsets` cut `data` into the UTF-8 values of one field after another."""
        cdef Py_ssize_t count = len(sources), end = self.size + count, row, field, cell, given, size
        cdef int length
        cdef uint8_t* letters
        cdef const uint8_t* source
        cdef uint8_t date[2 * LONGEST_DATE]
        self.reserve(count, len(data))
        with nogil:
            for row in range(self.size, end):
                for field in range(self.width):
                    cell, given = row * self.width + field, field * count + row - self.size
                    letters = &self.text[self.starts[cell]]
                    source, size = &data[offsets[given]], offsets[given + 1] - offsets[given]
                    self.emails[field] += memchr(source, c"@", size) != NULL
                    length = as_iso(source, size, date) if self.edition > 1 else 0
                    if length:
                        source, size = date, length
                    length = read_letters(source, size, letters, &self.hashes[cell])
                    if is_placeholder(letters, length, self.hashes[cell]):
                        length = self.hashes[cell] = 0
                    self.starts[cell + 1] = self.starts[cell] + length
                self.sources[row] = sources[row - self.size]
                self.has_sources |= self.sources[row] >= 0
                self._finish_row(row)
        self.size = end

    def shapes(self, const int32_t[::1] rows):
        """Of each field in these rows."""
        cdef double[:, ::1] counts = np.zeros((5, self.width))
        cdef Py_ssize_t row, field, cell, at, length, digits
        cdef const uint8_t* text
        cdef bint has_number, in_number
        for row in rows:
            for field in range(self.width):
                cell = row * self.width + field
                text, length = &self.text[self.starts[cell]], self.starts[cell + 1] - self.starts[cell]
                digits, has_number, in_number = 0, False, False
                for at in range(length):
                    in_number = (in_number or text[at] & WORD_START) and text[at] & LETTER <= NINE
                    has_number |= in_number and (at + 1 == length or text[at + 1] & WORD_START > 0)
                    digits += text[at] & LETTER <= NINE
                counts[0, field] += length > 0
                counts[1, field] += length
                counts[2, field] += digits
                counts[3, field] += has_number and 2 * digits < length
                counts[4, field] += digits == length and length in (4, 8) and starts_as_year(text)
        filled, letters, digit_count, numbered, dated = np.asarray(counts)
        return Shapes(
            letters / np.maximum(filled, 1), digit_count / np.maximum(letters, 1),
            numbered > 0.6 * filled, dated > 0.8 * filled,
            np.asarray(self.emails) * len(rows) > 0.5 * filled * self.size,
        )

    def truncate(self, size):
        self.size = size

    cdef void _finish_row(self, Py_ssize_t row) noexcept nogil:
        cdef uint8_t* sketch = &self.sketches[row * SKETCH]
        cdef const uint8_t* text = &self.text[0]
        cdef uint64_t content = 0, gram, bits
        cdef Py_ssize_t cell, at
        memset(sketch, 0, SKETCH)
        for cell in range(row * self.width, (row + 1) * self.width):
            content = mixed(content + self.hashes[cell] + 1)
            gram = 0
            for at in range(self.starts[cell], min(self.starts[cell + 1], self.starts[cell] + SKETCHED)):
                gram = (gram << 7 | text[at] & LETTER) & 0x1FFFFF
                bits = mixed(gram)
                sketch[bits % SKETCH] = max(sketch[bits % SKETCH], <uint8_t>(bits >> 56))
        self.contents[row] = content
