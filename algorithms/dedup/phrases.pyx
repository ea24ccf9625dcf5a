"""The ways in which two unequal values may say the same, or plainly not."""

from functools import cache

import numpy as np

from libc.stdint cimport int32_t, uint64_t

from isopleth.algorithms.dedup.values cimport (
    LETTER, LONGEST, NINE, WORD_START, Values, read_letters, starts_as_year, word_hashes,
)

cdef enum:
    SHORTEST_CODE = 4
    PROSE_WORDS = 2
    SHORTEST_PHONE = 7
    LONGEST_GIVEN = 11  # letters of a name
    FULL_NAME_WORDS = 4
    NICKNAME_SLOTS = 16384

FIRMS_WORDS = b"""
    ltd limited inc incorporated corp corporation co company llc llp plc gmbh ag sa bv group holdings
    the and of sons partners associates international services solutions systems industries trading
    bank bar cafe center centre clinic club hospital hotel market restaurant school shop store university
""".split()
cdef uint64_t NICKNAMES[NICKNAME_SLOTS]  # hashes of names, and of each together with a nickname


cdef inline bint differ(uint8_t a, uint8_t b) noexcept nogil:
    return (a ^ b) & LETTER


cdef inline Text after(Text text, int count) noexcept nogil:
    return Text(text.letters + count, text.length - count)


cdef int edits(Text a, Text b, int most) noexcept nogil:
    """Insertions, deletions, changes and swaps of neighbours between two texts, or `most` + 1.

    It tries each edit in turn, which for one pair and up to two edits beats filling any table.
    """
    cdef int best
    if abs(a.length - b.length) > most:
        return most + 1
    while a.length and b.length and not differ(a.letters[0], b.letters[0]):
        a, b = after(a, 1), after(b, 1)
    if not (a.length and b.length):
        return min(a.length + b.length, most + 1)
    if most == 0:
        return 1
    # Ends that differ cost an edit each, unless they are neighbours that changed places.
    if most == 1 and min(a.length, b.length) > 2 and differ(a.letters[a.length - 1], b.letters[b.length - 1]):
        return 2
    best = edits(after(a, 1), after(b, 1), most - 1)
    if best and min(a.length, b.length) > 1:
        if not (differ(a.letters[0], b.letters[1]) or differ(a.letters[1], b.letters[0])):
            best = min(best, edits(after(a, 2), after(b, 2), most - 1))
    if best:
        best = min(best, edits(after(a, 1), b, most - 1), edits(a, after(b, 1), most - 1))
    return best + 1


cdef uint64_t word_bag(Text text) noexcept nogil:
    cdef uint64_t words[LONGEST]
    cdef uint64_t bag = 0
    cdef int at
    for at in range(word_hashes(text.letters, text.length, words)):
        bag += words[at]
    return bag


cdef bint is_reordered(Text a, Text b) noexcept nogil:
    return a.length == b.length and word_bag(a) == word_bag(b)


cdef inline int digits_in(Text text) noexcept nogil:
    cdef int at, count = 0
    for at in range(text.length):
        count += text.letters[at] & LETTER <= NINE
    return count


cdef bint is_year(Text text) noexcept nogil:
    return text.length == 4 and digits_in(text) == 4 and starts_as_year(text.letters)


cdef bint adds_dialling_code(Text a, Text b) noexcept nogil:
    """Whether one long number is the other with up to four digits before it."""
    if a.length > b.length:
        a, b = b, a
    if a.length < SHORTEST_PHONE or not 0 < b.length - a.length <= 4:
        return False
    return edits(a, after(b, b.length - a.length), 0) == 0 and digits_in(b) == b.length


cdef inline Text first_word(Text text) noexcept nogil:
    cdef int end = 1
    while end < text.length and not text.letters[end] & WORD_START:
        end += 1
    return Text(text.letters, end)


cdef Text code_in(Text text) noexcept nogil:
    """The longest word with a digit in a phrase, such as a model number. Text of few words has none."""
    cdef Text best = Text(text.letters, 0), word
    cdef int words = 0
    while text.length:
        word = first_word(text)
        if not digits_in(word):
            words += 1
        elif word.length > best.length:
            best = word
        text = after(text, word.length)
    return best if words >= PROSE_WORDS and best.length >= SHORTEST_CODE else Text(text.letters, 0)


cdef bint holds(Text text, Text code) noexcept nogil:
    cdef int start
    for start in range(text.length - code.length + 1 if code.length else 0):
        if not differ(text.letters[start], code.letters[0]):
            if edits(Text(text.letters + start, code.length), code, 0) == 0:
                return True
    return False


cdef int code_verdict(Text a, Text b) noexcept nogil:
    """1 if the longer of two phrases' codes is in both, -1 if each lacks the other's, else 0."""
    cdef Text first = code_in(a), second = code_in(b)
    cdef bint first_found = holds(b, first), second_found = holds(a, second)
    if first_found and first.length >= second.length or second_found and second.length >= first.length:
        return 1
    return -(first.length > 0 and second.length > 0 and not first_found and not second_found)


cdef inline uint64_t* nickname_slot(uint64_t pair) noexcept nogil:
    cdef uint64_t at = pair % NICKNAME_SLOTS
    while NICKNAMES[at] and NICKNAMES[at] != pair:
        at = (at + 1) % NICKNAME_SLOTS
    return &NICKNAMES[at]


@cache
def load_nicknames():
    from nicknames import name_triplets

    cdef uint64_t bag
    for name, _, nickname in name_triplets()[:NICKNAME_SLOTS // 4]:
        for words in (name.encode(), nickname.encode(), f"{name} {nickname}".encode()):
            bag = bag_of(words)
            nickname_slot(bag)[0] = bag


def bag_of(bytes words):
    cdef uint8_t letters[LONGEST]
    cdef uint64_t digest
    return word_bag(Text(&letters[0], read_letters(words, len(words), letters, &digest)))


def name_shares(Values values, const int32_t[::1] rows):
    """For each field, the shares of its values that start with an English given name, and that could be
    anyone's full name: a few words, with no digit and none of a firm's."""
    cdef double[:, ::1] counts = np.zeros((3, values.width))
    cdef Py_ssize_t row, field, cell
    cdef Text text
    cdef Text words[FULL_NAME_WORDS]
    cdef int count, at
    cdef set firms = set(map(bag_of, FIRMS_WORDS))
    load_nicknames()
    for row in rows:
        for field in range(values.width):
            cell = row * values.width + field
            text = Text(&values.text[values.starts[cell]], values.starts[cell + 1] - values.starts[cell])
            if text.length:
                count = 0 if digits_in(text) else split(text, words, FULL_NAME_WORDS)
                counts[0, field] += 1
                counts[1, field] += nickname_slot(word_bag(first_word(text)))[0] != 0
                if count > 1:
                    counts[2, field] += firms.isdisjoint([word_bag(words[at]) for at in range(count)])
    return np.asarray(counts[1:]) / np.maximum(counts[0], 1)


cdef bint shortens(Text a, Text b) noexcept nogil:
    """Whether two words are equal, or one is the other's initial, abbreviation or nickname."""
    cdef int at, found = 1
    cdef uint64_t short_hash, full_hash
    if a.length > b.length:
        a, b = b, a
    if not differ(a.letters[0], b.letters[0]):
        for at in range(1, b.length):
            found += found < a.length and not differ(a.letters[found], b.letters[at])
        if found == a.length:
            return a.length == b.length or not digits_in(b)
    if a.length == 1 or b.length > LONGEST_GIVEN or a.letters[0] & LETTER <= NINE:
        return False
    word_hashes(a.letters, a.length, &short_hash)
    if not nickname_slot(short_hash)[0]:
        return False
    word_hashes(b.letters, b.length, &full_hash)
    return nickname_slot(short_hash + full_hash)[0] != 0


cdef bint is_short_form(Text a, Text b) noexcept nogil:
    """Whether two phrases of few words are the same word for word, but for shortening."""
    cdef Text left, right
    cdef int place
    for place in range(FEW_WORDS):
        left, right = first_word(a), first_word(b)
        if not shortens(left, right):
            return False
        a, b = after(a, left.length), after(b, right.length)
        if not (a.length and b.length):
            return a.length == b.length
    return False


cdef int split(Text text, Text* words, int most) noexcept nogil:
    """0 if there are too many."""
    cdef int count = 0
    while text.length and count < most:
        words[count] = first_word(text)
        text = after(text, words[count].length)
        count += 1
    return 0 if text.length else count


cdef bint lacks_any(const Text* words, int found, const Text* others, int count) noexcept nogil:
    """Whether a word whose bit is not set in `found` is like none of the others."""
    cdef int one, other, slips
    for one in range(count):
        if found >> one & 1:
            continue
        for other in range(count):
            slips = min(max(words[one].length, others[other].length) // 3, 2)
            if shortens(words[one], others[other]) or edits(words[one], others[other], slips) <= slips:
                break
        else:
            return True
    return False


cdef bint replaces_word(Text a, Text b, int most_words) noexcept nogil:
    """Whether phrases of as many words each have one like none in the other: John and Jane Smith."""
    cdef Text left[MANY_WORDS]
    cdef Text right[MANY_WORDS]
    cdef int count = split(a, left, most_words), one, other, found_left = 0, found_right = 0
    if count < 2 or split(b, right, most_words) != count:
        return False
    for one in range(count):
        for other in range(count):
            if left[one].length == right[other].length and edits(left[one], right[other], 0) == 0:
                found_left, found_right = found_left | 1 << one, found_right | 1 << other
    return lacks_any(left, found_left, right, count) and lacks_any(right, found_right, left, count)
