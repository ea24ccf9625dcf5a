"""The id of each row, and the row of each id. It is filled without a Python object for each."""

from secrets import randbits

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from isopleth.algorithms.core.hashing cimport mixed
from isopleth.algorithms.core.memory cimport prefetch

from isopleth.algorithms.dedup.values import with_room

cdef enum:
    AHEAD = 16  # ids between asking for memory and using it

cdef uint64_t SEED = randbits(64)  # so that nobody can choose ids that collide
cdef uint32_t CRC_STEPS[256]
for _byte in range(256):
    _crc = _byte
    for _ in range(8):
        _crc = _crc >> 1 ^ 0xEDB88320 * (_crc & 1)
    CRC_STEPS[_byte] = _crc


cdef struct Slot:
    uint32_t hash
    int32_t link  # the id's last row plus one; 0 in an empty slot

SLOT = np.dtype([("hash", np.uint32), ("link", np.int32)])


cdef inline uint32_t id_hash(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    cdef uint64_t digest = mixed(SEED + size), word = 0
    cdef Py_ssize_t at
    for at in range(size):
        word = word << 8 | text[at]
        if at & 7 == 7:
            digest = mixed(digest ^ word)
    return mixed(digest + word)


@cython.final
cdef class IdTable:
    """Rows count from 0 as ids are appended. An id that comes again leaves its old row.

    Many ids come as `offsets` into UTF-8 `data`.
    """

    cdef Py_ssize_t size
    cdef uint8_t[::1] text, is_held
    cdef int64_t[::1] starts
    cdef Slot[::1] slots

    def __init__(self):
        self.text, self.is_held = np.zeros(1, np.uint8), np.zeros(1, np.uint8)
        self.starts, self.slots = np.zeros(1, np.int64), np.zeros(16, SLOT)

    def __len__(self):
        return self.size

    def __getitem__(self, Py_ssize_t row):
        if not 0 <= row < self.size:
            raise IndexError(row)
        return (<const char*>&self.text[self.starts[row]])[:self.starts[row + 1] - self.starts[row]].decode("utf-8")

    def __contains__(self, str record_id):
        return self.row(record_id) >= 0

    cpdef int32_t row(self, str record_id) except -2:
        """-1 if it has none."""
        cdef bytes text = record_id.encode("utf-8", "surrogatepass")
        return self._held(self._slot(text, len(text)))

    def rows(self, const int64_t[::1] offsets, const uint8_t[::1] data):
        cdef int32_t[::1] rows = np.empty(len(offsets) - 1, np.int32)
        cdef Py_ssize_t at
        with nogil:
            for at in range(len(rows)):
                prefetch(self._home(&offsets[0], &data[0], min(at + AHEAD, len(rows) - 1)))
                rows[at] = self._held(self._slot(&data[offsets[at]], offsets[at + 1] - offsets[at]))
        return rows.base

    def append(self, const int64_t[::1] offsets, const uint8_t[::1] data):
        """Returns the row that each had before, or -1."""
        cdef Py_ssize_t count = len(offsets) - 1, at, size, start
        cdef int32_t[::1] old = np.empty(count, np.int32)
        cdef Slot* slot
        self.text = with_room(self.text, self.starts[self.size] + offsets[count] - offsets[0] + 1)
        self.starts = with_room(self.starts, self.size + count + 1)
        self.is_held = with_room(self.is_held, self.size + count)
        if 2 * (self.size + count) > len(self.slots):
            self._rehash(1 << int(2 * (self.size + count)).bit_length())
        with nogil:
            for at in range(count):
                prefetch(self._home(&offsets[0], &data[0], min(at + AHEAD, count - 1)))
                start, size = self.starts[self.size], offsets[at + 1] - offsets[at]
                memcpy(&self.text[start], &data[offsets[at]], size)
                slot = self._slot(&data[offsets[at]], size)
                old[at] = self._held(slot)
                self.is_held[self.size] = True
                self.size += 1
                self.starts[self.size], slot.link = start + size, self.size
        return old.base

    def remove(self, rows):
        self.is_held.base[rows] = False

    def checksums(self, Py_ssize_t first):
        """The CRC-32 of each id from that row on."""
        cdef uint32_t[::1] checksums = np.empty(self.size - first, np.uint32)
        cdef uint32_t crc
        cdef Py_ssize_t row, at
        with nogil:
            for row in range(first, self.size):
                crc = 0xFFFFFFFFU
                for at in range(self.starts[row], self.starts[row + 1]):
                    crc = crc >> 8 ^ CRC_STEPS[(crc ^ self.text[at]) & 255]
                checksums[row - first] = ~crc
        return checksums.base

    cdef inline Slot* _home(self, const int64_t* offsets, const uint8_t* data, Py_ssize_t at) noexcept nogil:
        return &self.slots[id_hash(&data[offsets[at]], offsets[at + 1] - offsets[at]) & (len(self.slots) - 1)]

    cdef inline int32_t _held(self, const Slot* slot) noexcept nogil:
        return slot.link - 1 if slot.link and self.is_held[slot.link - 1] else -1

    cdef inline Slot* _slot(self, const uint8_t* text, Py_ssize_t size) noexcept nogil:
        """The id's slot, or the empty one that is ready for it."""
        cdef uint32_t hash = id_hash(text, size), mask = len(self.slots) - 1, at = hash & mask
        cdef const int64_t* ends
        while self.slots[at].link:
            ends = &self.starts[self.slots[at].link - 1]
            if self.slots[at].hash == hash and ends[1] - ends[0] == size and not memcmp(&self.text[ends[0]], text, size):
                break
            at = (at + 1) & mask
        self.slots[at].hash = hash
        return &self.slots[at]

    cdef _rehash(self, Py_ssize_t count):
        cdef Slot[::1] old = self.slots
        cdef Py_ssize_t at, place
        self.slots = np.zeros(count, SLOT)
        for at in range(len(old)):
            if old[at].link:
                place = old[at].hash & (count - 1)
                while self.slots[place].link:
                    place = (place + 1) & (count - 1)
                self.slots[place] = old[at]
