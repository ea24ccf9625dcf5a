"""A value with too many letters, reduced to a sample of its words and a seal that holds a hash of all of it.

The words of least hash are kept, in their order, as in a bottom-k sketch. So near copies have nearly the same
sample, and a passage counts by its share. A word is hashed with the one before it, or any two long texts with one
vocabulary would have one sample. Abridging a value again changes nothing.
"""

from libc.stdint cimport uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from isopleth.algorithms.core.hashing cimport mixed
from isopleth.algorithms.dedup.letters cimport MAX_GROWTH, WHOLE_LETTERS, read_letters, text_hash
from isopleth.algorithms.tables.number_text cimport is_digit

cdef enum:
    SEAL_MARK = 0x10  # the seal is written in eight control characters from this one, which are no letters
    # A longer run, as in a script without spaces, is cut into pieces of about the length of words. The last four
    # bytes say where, so that an insertion moves only the cuts beside it.
    LONGEST_WORD = 24
    MIN_PIECE = 4
    MAX_PIECE = 64
    CUT_ODDS = 4


cdef struct Sampled:
    uint64_t key
    Py_ssize_t start, end
    int letters


cdef inline bint is_letter(uint8_t byte) noexcept nogil:
    return c"a" <= byte <= c"z" or is_digit(byte) or byte >= 128


cdef inline bint stands_alone(uint8_t byte) noexcept nogil:
    """Whether it starts `&` or an ideograph."""
    return byte == c"&" or byte >= 0xE3


cdef uint64_t read_word(const uint8_t* source, Py_ssize_t size, Sampled* word) noexcept nogil:
    """Finds the end of the word that starts at `word.start`, and at most how many letters it has. Returns its hash."""
    cdef Py_ssize_t at = word.start, first
    cdef uint64_t hash = 0
    cdef uint32_t recent = 0
    cdef int least = MIN_PIECE if at and is_letter(source[at - 1]) else LONGEST_WORD
    cdef uint8_t byte
    word.letters = 0
    while at < size and word.letters < MAX_PIECE:
        first, byte = at, source[at]
        if byte == c"'":
            at, word.letters = at + 1, word.letters + 1
            continue
        if at > word.start and (stands_alone(byte) or not (
            is_letter(byte) or byte == c"." and is_digit(source[at - 1]) and at + 1 < size and is_digit(source[at + 1])
        )):
            break
        while at == first or at < min(size, first + 4) and source[at] & 0xC0 == 0x80:
            hash, recent, at = hash * 0x9E3779B97F4A7C15ULL + source[at], recent << 8 | source[at], at + 1
        word.letters += MAX_GROWTH if byte == c"&" else 1 + (byte >= 0xE2)
        if stands_alone(byte) or word.letters >= least and mixed(recent) % CUT_ODDS == 0:
            break
    word.end = at
    return mixed(hash)


cdef int by_start(const void* one, const void* other) noexcept nogil:
    return 1 if (<const Sampled*>one).start > (<const Sampled*>other).start else -1


cdef int sample_words(const uint8_t* source, Py_ssize_t size, Sampled* kept) noexcept nogil:
    """Writes the words of least key that fit in `WHOLE_LETTERS`, sorted by key, and returns how many."""
    cdef Sampled word
    cdef uint64_t hash, previous = 0, bound = ~0ULL
    cdef int count = 0, letters = 0, place, at
    word.end = 0
    while word.end < size:
        if not (is_letter(source[word.end]) or source[word.end] == c"&"):
            word.end += 1
            continue
        word.start = word.end
        hash = read_word(source, size, &word)
        word.key, previous = mixed(hash + 3 * previous), hash
        if word.key >= bound:
            continue
        place = count
        while place and kept[place - 1].key > word.key:
            place -= 1
        if place and kept[place - 1].key == word.key:
            continue
        for at in range(count, place, -1):
            kept[at] = kept[at - 1]
        kept[place], count, letters = word, count + 1, letters + word.letters
        while letters > WHOLE_LETTERS:
            count -= 1
            letters, bound = letters - kept[count].letters, kept[count].key
    return count


cdef Py_ssize_t abridge(const uint8_t* source, Py_ssize_t size, uint8_t* scratch, uint8_t* out) noexcept nogil:
    """Takes folded text, and returns the bytes written: 0 if the value is compared whole.

    `scratch` has room for `MAX_GROWTH * size` letters.
    """
    cdef Sampled kept[MAX_LETTERS]
    cdef uint64_t hash
    cdef Py_ssize_t length, least, written = 0
    cdef int count, at, first = 0
    cdef const Sampled* word
    if MAX_GROWTH * size <= WHOLE_LETTERS:
        return 0
    length = read_letters(source, size, False, False, scratch, MAX_GROWTH * size, &hash)
    if length <= WHOLE_LETTERS:
        return 0
    hash = text_hash(scratch, length) + 2 * hash
    count = sample_words(source, size, kept)
    least = kept[0].start
    qsort(kept, count, sizeof(Sampled), by_start)
    # Edits, sketches and grams read only a value's start. So the sample starts at its word of least key, which may
    # stand anywhere, and wraps around.
    while kept[first].start != least:
        first += 1
    for at in range(count):
        word = &kept[(first + at) % count]
        memcpy(out + written, source + word.start, word.end - word.start)
        written += word.end - word.start + 1
        out[written - 1] = c" "
    for at in range(SEAL_BYTES):
        out[written + at] = SEAL_MARK | hash >> 3 * at & 7
    return written + SEAL_BYTES


cdef uint64_t sealed_hash(const uint8_t* source, Py_ssize_t size) noexcept nogil:
    """The hash of the value that this was abridged from, or 0 if it was not."""
    cdef uint64_t hash = 0
    cdef int at
    if size < SEAL_BYTES:
        return 0
    for at in range(1, SEAL_BYTES + 1):
        if source[size - at] & ~7 != SEAL_MARK:
            return 0
        hash = hash << 3 | source[size - at] & 7
    return hash | 1


def abridged(bytes folded):
    """None if the value is compared whole."""
    cdef uint8_t out[MAX_ABRIDGED]
    cdef bytearray scratch = bytearray(MAX_GROWTH * len(folded))
    cdef Py_ssize_t size = abridge(folded, len(folded), scratch, out)
    return out[:size] if size else None
