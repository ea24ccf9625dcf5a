"""Aligns the words of two records: equal words first, then words run together, typos and short forms."""

from nicknames import name_triplets

from libc.string cimport memcpy

from isopleth.algorithms.core.hashing cimport mixed
from isopleth.algorithms.dedup.letters cimport LETTER, hash_of


cdef enum:
    NICKNAME_SLOTS = 16384
    MIN_DISTINCT = 3  # letters; shorter words agree by chance, so each may account for only one other
    MAX_RUN = 6  # words that one word can stand for
    MAX_WORDS = 256  # of each record that are compared with all of the other's, which takes quadratic time

cdef uint64_t NICKNAMES[NICKNAME_SLOTS]  # hashes of given names, and of each together with a nickname


cdef inline uint64_t* nickname_slot(uint64_t hash) noexcept nogil:
    cdef uint64_t at = (hash >> 8) % NICKNAME_SLOTS
    while NICKNAMES[at] and NICKNAMES[at] != hash:
        at = (at + 1) % NICKNAME_SLOTS
    return &NICKNAMES[at]


cdef void load_nicknames():
    cdef uint64_t full, short, hash
    for name, _, nickname in name_triplets()[:NICKNAME_SLOTS // 4]:
        full, short = hash_of(name), hash_of(nickname)
        for hash in (full, short, mixed(full + short)):
            nickname_slot(hash)[0] = hash


load_nicknames()


cdef bint is_given_name(uint64_t hash) noexcept nogil:
    return nickname_slot(hash)[0] != 0


cdef int edit_distance(const uint8_t* a, int length_a, const uint8_t* b, int length_b) noexcept nogil:
    """Edits and transpositions, by Hyyrö's bit-parallel method. `length_a` is from 1 to 64."""
    cdef uint64_t places[128]
    cdef uint64_t up = ~0ULL, down = 0, diagonal = 0, before = 0, equal, gain, loss, last = 1ULL << (length_a - 1)
    cdef int at, distance = length_a
    for at in range(length_b):
        places[b[at] & LETTER] = 0
    for at in range(length_a):
        places[a[at] & LETTER] = 0
    for at in range(length_a):
        places[a[at] & LETTER] |= 1ULL << at
    for at in range(length_b):
        equal = places[b[at] & LETTER]
        diagonal = ((~diagonal & equal) << 1 & before) | (((equal & up) + up) ^ up) | equal | down
        gain, loss = down | ~(diagonal | up), diagonal & up
        distance += (gain & last != 0) - (loss & last != 0)
        gain = gain << 1 | 1
        up, down, before = loss << 1 | ~(diagonal | gain), gain & diagonal, equal
    return distance


cdef inline bint starts_with(const uint8_t* text, const uint8_t* start, int length) noexcept nogil:
    cdef int at
    for at in range(length):
        if (text[at] ^ start[at]) & LETTER:
            return False
    return True


cdef inline bint has_few_bits(uint64_t bits, int max_bits) noexcept nogil:
    cdef int _
    for _ in range(max_bits):
        bits &= bits - 1
    return bits == 0


cdef inline bint may_resemble(const Word* a, const Word* b) noexcept nogil:
    """Rules out most pairs of words without a branch."""
    cdef uint64_t shared = a.letters & b.letters
    return (
        has_few_bits(a.letters ^ b.letters, 4) | (shared == a.letters) | (shared == b.letters)
        | a.is_given_name & b.is_given_name
    )


cdef inline bint is_typo(const Word* short, const Word* long) noexcept nogil:
    """One edit is allowed, and two from six letters."""
    cdef int allowed = 1 + (long.length >= 2 * MIN_DISTINCT)
    return (
        MIN_DISTINCT <= long.length <= min(short.length + allowed, 64)
        and has_few_bits(short.letters ^ long.letters, 2 * allowed)
        and edit_distance(short.text, short.length, long.text, long.length) <= allowed
    )


cdef inline bint is_short_form(const Word* short, const Word* long) noexcept nogil:
    cdef int at, found = 0
    if short.letters & ~long.letters or short.length == long.length:
        return False
    if short.length > MIN_DISTINCT and starts_with(long.text + long.length - short.length, short.text, short.length):
        return True
    if short.shape != LETTERS:
        return (short.length > MIN_DISTINCT or long.shape == MIXED) and starts_with(long.text, short.text, short.length)
    for at in range(long.length if starts_with(long.text, short.text, 1) else 0):
        found += found < short.length and not (long.text[at] ^ short.text[found]) & LETTER
    return found == short.length


cdef inline Agreement resemblance(const Word* a, const Word* b) noexcept nogil:
    if a.length > b.length:
        a, b = b, a
    if is_typo(a, b):
        return TYPO
    if is_short_form(a, b) or a.is_given_name and b.is_given_name and is_given_name(mixed(a.hash + b.hash)):
        return SHORT
    return MISSING


cdef void pair_equal(Word* a, int count_a, Word* b, int count_b, Agreement agreement) noexcept nogil:
    cdef int one, other
    for one in range(count_a):
        for other in range(count_b if a[one].agreement == MISSING else 0):
            if a[one].hash == b[other].hash and b[other].agreement == MISSING:
                a[one].agreement = b[other].agreement = agreement
                break


cdef void mark_repeats(Word* a, int count_a, const Word* b, int count_b) noexcept nogil:
    cdef int one, other
    for one in range(count_a):
        for other in range(count_b if a[one].agreement == MISSING and a[one].length >= MIN_DISTINCT else 0):
            if a[one].hash == b[other].hash and a[one].agreement != SAME:
                a[one].agreement = SAME if a[one].field == b[other].field else ECHOED


cdef void pair_runs(Word* a, int count_a, Word* b, int count_b) noexcept nogil:
    """Finds words of `a` that are several of `b` run together, or their initials."""
    cdef int one, first, run, length, initials, at
    cdef Agreement agreement
    cdef Word* word
    for one in range(count_a):
        word = &a[one]
        for first in range(count_b - 1 if word.agreement == MISSING and word.length > 1 else 0):
            if word.first != b[first].first:
                continue
            run = length = initials = 0
            while run < min(MAX_RUN, count_b - first) and length < word.length:
                length, run = length + b[first + run].length, run + 1
            while initials < min(word.length, count_b - first) and b[first + initials].agreement == MISSING:
                if word.text[initials] & LETTER != b[first + initials].first:
                    break
                initials += 1
            if run > 1 and length == word.length and starts_with(word.text, b[first].text, length):
                agreement = SAME if word.field == b[first].field else MOVED
            elif initials == word.length and word.shape == LETTERS and word.field == b[first + initials - 1].field:
                agreement, run = SHORT, initials
            else:
                continue
            word.agreement = agreement
            for at in range(first, first + run):
                b[at].agreement = b[at].agreement or agreement
            break


cdef void pair_similar(Word* a, int count_a, Word* b, int count_b, int min_length) noexcept nogil:
    """A typo is preferred to a short form. Both words take the lesser support: a typo is seldom repeated."""
    cdef int one, other, best
    cdef Agreement agreement, found
    for one in range(count_a):
        if a[one].agreement != MISSING or a[one].length < min_length:
            continue
        agreement = MISSING
        for other in range(count_b):
            if (b[other].agreement == MISSING) & (b[other].length >= min_length) & may_resemble(&a[one], &b[other]):
                found = resemblance(&a[one], &b[other])
                if found == TYPO or found == SHORT and agreement == MISSING:
                    agreement, best = found, other
                if found == TYPO:
                    break
        if agreement != MISSING:
            a[one].agreement = b[best].agreement = agreement
            a[one].support = b[best].support = min(a[one].support, b[best].support)


cdef void align(Word* a, const int* starts_a, Word* b, const int* starts_b, int width) noexcept nogil:
    """Sets each word's agreement. A record's field f is its words from `starts[f]` to `starts[f + 1]`."""
    cdef int field
    if starts_a[width] <= MAX_WORDS * MAX_WORDS // max(starts_b[width], 1):
        align_fields(a, starts_a, b, starts_b, width)
        return
    # Long values are aligned only with their counterparts. Short ones are gathered, and aligned as one record.
    cdef Word[MAX_WORDS] short_a, short_b
    cdef int[MAX_WORDS + 1] gathered_a, gathered_b, origins
    cdef int[2] in_a, in_b
    cdef int count = 0, at
    gathered_a[0] = gathered_b[0] = 0
    for field in range(width):
        in_a, in_b = [0, starts_a[field + 1] - starts_a[field]], [0, starts_b[field + 1] - starts_b[field]]
        if 0 < max(in_a[1], in_b[1]) <= MAX_WORDS // width:
            memcpy(short_a + gathered_a[count], a + starts_a[field], in_a[1] * sizeof(Word))
            memcpy(short_b + gathered_b[count], b + starts_b[field], in_b[1] * sizeof(Word))
            gathered_a[count + 1], gathered_b[count + 1] = gathered_a[count] + in_a[1], gathered_b[count] + in_b[1]
            origins[count], count = field, count + 1
        else:
            align_fields(a + starts_a[field], in_a, b + starts_b[field], in_b, 1)
    align_fields(short_a, gathered_a, short_b, gathered_b, count)
    for at in range(count):
        field = origins[at]
        memcpy(a + starts_a[field], short_a + gathered_a[at], (gathered_a[at + 1] - gathered_a[at]) * sizeof(Word))
        memcpy(b + starts_b[field], short_b + gathered_b[at], (gathered_b[at + 1] - gathered_b[at]) * sizeof(Word))


cdef void align_fields(Word* a, const int* starts_a, Word* b, const int* starts_b, int width) noexcept nogil:
    cdef int field, count_a = starts_a[width], count_b = starts_b[width], in_a, in_b
    for field in range(width):
        in_a, in_b = starts_a[field + 1] - starts_a[field], starts_b[field + 1] - starts_b[field]
        pair_equal(a + starts_a[field], in_a, b + starts_b[field], in_b, SAME)
    pair_runs(a, count_a, b, count_b)
    pair_runs(b, count_b, a, count_a)
    pair_equal(a, count_a, b, count_b, MOVED)
    for field in range(width):
        in_a, in_b = starts_a[field + 1] - starts_a[field], starts_b[field + 1] - starts_b[field]
        pair_similar(a + starts_a[field], in_a, b + starts_b[field], in_b, 1)
    mark_repeats(a, count_a, b, count_b)
    mark_repeats(b, count_b, a, count_a)
    pair_similar(a, count_a, b, count_b, MIN_DISTINCT + 1)
    # Initials and abbreviations are sought in other fields only where the other record leaves theirs blank.
    for field in range(width):
        in_a, in_b = starts_a[field + 1] - starts_a[field], starts_b[field + 1] - starts_b[field]
        if not in_b:
            pair_similar(a + starts_a[field], in_a, b, count_b, 1)
        if not in_a:
            pair_similar(b + starts_b[field], in_b, a, count_a, 1)
