"""Records reduced to what comparing needs, in arrays that grow.

A value is its `letters` and, if it is compared by size, its coordinates. A record also has a sketch, a
one-permutation MinHash of its trigrams and sizes, which ranks candidates without their text.
"""

from typing import get_args

import numpy as np

cimport cython
from libc.math cimport NAN, asinh, fabs, floor, isnan
from libc.string cimport memchr, memcpy, memset

from isopleth.algorithms.core.hashing cimport mixed
from isopleth.algorithms.dedup.abridging cimport MAX_ABRIDGED, abridge, sealed_hash
from isopleth.algorithms.dedup.letters cimport (
    LETTER, MAX_GROWTH, MAX_LETTERS, WHOLE_LETTERS, is_filler, is_placeholder, read_letters, text_hash,
)
from isopleth.algorithms.tables.date_text cimport LONGEST_DATE, read_date
from isopleth.algorithms.tables.number_text cimport LONGEST_NUMBER, read_number

from isopleth.algorithms.tables.text_kinds import TextKind

cdef enum:
    SKETCHED = 80  # letters of one value, so that long boilerplate does not drown the rest
    SKETCH_GRAM = 3  # letters; trigrams are the usual choice for short, mistyped text
    FINEST_BUCKETS = 256  # to a degree, or to a factor of e in a number: about 400 m, or 0.4%
    BUCKET_LEVELS = 8  # the widest is then half a degree, half of a number, or four months

KINDS = get_args(TextKind)
# Between the latitude and the longitude of a place.
AXIS_MARK = ";"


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


cdef inline void add_to_sketch(uint8_t* sketch, uint64_t bits) noexcept nogil:
    sketch[bits % SKETCH] = max(sketch[bits % SKETCH], <uint8_t>(bits >> 56))


cdef int read_place(const uint8_t* source, Py_ssize_t size, uint8_t* out, double* degrees) noexcept nogil:
    """0 unless both coordinates are degrees, even if they are swapped. A place at 0, 0 is unknown."""
    cdef const uint8_t* mark = <const uint8_t*>memchr(source, c";", size)
    cdef int length = read_number(source, mark - source, out, degrees)
    out[length] = c" "
    length += 1 + read_number(mark + 1, source + size - mark - 1, out + length + 1, degrees + 1)
    if fabs(degrees[0]) <= 360 and fabs(degrees[1]) <= 360 and (degrees[0] or degrees[1]):
        return length
    degrees[0] = degrees[1] = NAN
    return 0


@cython.final
cdef class Values:
    def __init__(self, kinds, month_first):
        """By field: its `TextKind`, and whether 03/04 is in March."""
        codes = [KINDS.index(kind) for kind in kinds]
        slots = np.cumsum([0, *[(code >= NUMBER) + (code == PLACE) for code in codes]], dtype=np.int32)
        self.width, self.kinds, self.month_first = len(codes), np.array(codes, np.int32), np.array(month_first, np.uint8)
        self.slots, self.slot_count = slots, slots[len(codes)]
        self.text, self.sketches = np.zeros(1, np.uint8), np.zeros(1, np.uint8)
        self.hashes, self.contents = np.zeros(1, np.uint64), np.zeros(1, np.uint64)
        self.starts, self.sources, self.quantities = np.zeros(1, np.int64), np.zeros(1, np.int32), np.zeros(1)
        self.row_ranks = np.zeros(1, np.uint32)

    @property
    def value_hashes(self):
        return np.asarray(self.hashes[:self.size * self.width]).reshape(self.size, self.width)

    @property
    def content_hashes(self):
        """Of all that a record says; 0 if that is nothing."""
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
        self.text = with_room(self.text, self.starts[self.size * self.width] + letters + self.width * MAX_LETTERS + 1)
        self.starts = with_room(self.starts, end * self.width + 1)
        self.hashes = with_room(self.hashes, end * self.width)
        self.quantities = with_room(self.quantities, end * self.slot_count + 1)
        self.contents, self.sources = with_room(self.contents, end), with_room(self.sources, end)
        self.row_ranks = with_room(self.row_ranks, end)
        self.sketches = with_room(self.sketches, end * SKETCH)

    def append(self, const uint8_t[::1] data, const int64_t[::1] offsets, const int32_t[::1] sources):
        """Adds rows. `offsets` cut `data` into the UTF-8 values of one field after another."""
        cdef Py_ssize_t count = len(sources), row, given, size, needed
        cdef int field
        cdef uint64_t content, said, digest
        self.reserve(count, min(len(data), count * self.width * MAX_LETTERS))
        with nogil:
            for row in range(self.size, self.size + count):
                content = said = 0
                for field in range(self.width):
                    given = field * count + row - self.size
                    size = offsets[given + 1] - offsets[given]
                    # All its letters are written before it is abridged.
                    needed = self.starts[row * self.width + field] + MAX_GROWTH * size + MAX_LETTERS + 1
                    if needed > len(self.text):
                        with gil:
                            self.text = with_room(self.text, needed)
                    digest = self._read(row, field, &data[offsets[given]], size)
                    content, said = mixed(content + digest + 1), said | digest
                self.contents[row], self.sources[row] = content | 1 if said else 0, sources[row - self.size]
                self._sketch(row)
        self.size += count

    def extend(self, Values other):
        """Adds the rows of other values with the same kinds."""
        cdef Py_ssize_t count = other.size, row = self.size, cell = row * self.width, cells = count * self.width, at
        self.reserve(count, other.starts[cells])
        with nogil:
            memcpy(&self.text[self.starts[cell]], &other.text[0], other.starts[cells])
            for at in range(1, cells + 1):
                self.starts[cell + at] = self.starts[cell] + other.starts[at]
            memcpy(&self.hashes[cell], &other.hashes[0], cells * sizeof(uint64_t))
            memcpy(&self.quantities[row * self.slot_count], &other.quantities[0], count * self.slot_count * sizeof(double))
            memcpy(&self.contents[row], &other.contents[0], count * sizeof(uint64_t))
            memcpy(&self.sources[row], &other.sources[0], count * sizeof(int32_t))
            memcpy(&self.sketches[row * SKETCH], &other.sketches[0], count * SKETCH)
        self.size += count

    def truncate(self, size):
        self.size = size

    cdef uint64_t _read(self, Py_ssize_t row, int field, const uint8_t* source, Py_ssize_t size) noexcept nogil:
        """Stores one value, and returns a hash of all of it. What is not of its field's kind stays text."""
        cdef Py_ssize_t cell = row * self.width + field
        cdef uint8_t* letters = &self.text[self.starts[cell]]
        cdef uint8_t rewritten[2 * LONGEST_NUMBER + LONGEST_DATE]
        cdef uint8_t abridged[MAX_ABRIDGED]
        cdef int kind = self.kinds[field], length
        cdef bint is_signed = kind == NUMBER or kind == PLACE, is_date = False
        cdef double days
        cdef uint64_t unkept, hash
        length = 0 if kind == PLACE else abridge(source, size, letters, abridged)
        if length:
            source, size = abridged, length
        if kind == PLACE:
            length = size = read_place(source, size, rewritten, self.quantity(row, field))
        elif kind == NUMBER:
            length = read_number(source, size, rewritten, self.quantity(row, field))
        else:
            length = read_date(source, size, self.month_first[field], rewritten, &days)
            is_date = length > 0
            if kind == TIME:
                self.quantity(row, field)[0] = days
        if length:
            source, size = rewritten, length
        length = read_letters(
            source, size, kind == CODE or kind == TIME or is_date, is_signed, letters, WHOLE_LETTERS, &unkept
        )
        hash = sealed_hash(source, size)
        if hash:
            unkept = 0
        else:
            hash = text_hash(letters, length)
        if not length or is_placeholder(hash) and not (is_signed and source == rewritten) or (
            not is_signed and is_filler(source, size)
        ):
            length = hash = unkept = 0
        self.hashes[cell], self.starts[cell + 1] = hash, self.starts[cell] + length
        return hash + 2 * unkept

    cdef uint64_t bucket(self, Py_ssize_t row, int field, int level) noexcept nogil:
        """A hash that near quantities share; 0 for other values. Buckets double in width with each level."""
        cdef const double* size = self.quantity(row, field)
        cdef int kind = self.kinds[field], axis
        cdef uint64_t digest = field << 8 | level
        cdef double position
        if kind < NUMBER or not self.hashes[row * self.width + field] or isnan(size[0]):
            return 0
        for axis in range(1 + (kind == PLACE)):
            position = size[axis] if kind == TIME else FINEST_BUCKETS * (asinh(size[axis]) if kind == NUMBER else size[axis])
            # The shift by a third keeps one level's edges off those of the next.
            digest = mixed(digest + <uint64_t><int64_t>floor(position / (1 << level) + 1.0 / 3) * 0x10001)
        return digest | 1

    cdef void _sketch(self, Py_ssize_t row) noexcept nogil:
        cdef uint8_t sketch[SKETCH]
        cdef const uint8_t* text = &self.text[0]
        cdef uint64_t gram
        cdef Py_ssize_t cell, at
        cdef int field
        memset(sketch, 0, SKETCH)
        for field in range(self.width):
            cell, gram = row * self.width + field, 0
            if self.kinds[field] != PLACE:
                for at in range(self.starts[cell], min(self.starts[cell + 1], self.starts[cell] + SKETCHED)):
                    gram = (gram << 7 | text[at] & LETTER) & (1 << 7 * SKETCH_GRAM) - 1
                    add_to_sketch(sketch, mixed(gram))
            for at in range(BUCKET_LEVELS if self.kinds[field] >= NUMBER else 0):
                add_to_sketch(sketch, self.bucket(row, field, at))
        memcpy(&self.sketches[row * SKETCH], sketch, SKETCH)
