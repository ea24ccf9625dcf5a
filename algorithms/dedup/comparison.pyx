"""The comparison vectors of a pair of records: one for each field, and one for the whole record.

Every feature lies between about 0 and 1, and none depends on which record of the pair comes first.
They are the fitted network's inputs, so no number here or in `words.pyx` can change without training it again.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, asinh, cos, fabs, hypot, isnan, logf, sqrtf
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from isopleth.algorithms.core.memory cimport address, prefetch
from isopleth.algorithms.dedup.index cimport InvertedIndex
from isopleth.algorithms.dedup.letters cimport (
    DECIMAL_POINT, LETTER, MAX_LETTERS, NINE, SIGN, ZERO, text_hash, word_end,
)
from isopleth.algorithms.dedup.values cimport NUMBER, PLACE, TIME, Values
from isopleth.algorithms.dedup.words cimport (
    AGREEMENTS, DIGITS, ECHOED, LETTERS, MISSING, MIXED, MOVED, SAME, SHORT, TYPO, Word, align, edit_distance,
    is_given_name,
)

cdef enum:
    MAX_EDITED = 64  # letters
    TRIGRAM_BITS = 13
    TABLED = 2048
    UNSEEN = 10  # records imagined beside the table's, so that rarity means something in a tiny one

cdef uint64_t DIGIT_LETTERS = (2ULL << NINE) - (1ULL << ZERO)
cdef uint64_t NUMERALS = DIGIT_LETTERS | 1ULL << DECIMAL_POINT | 1ULL << SIGN
# Letters past the first 64 share the bits of the ASCII alphabet, and never those of digits.
cdef uint64_t LETTER_BITS[256]
LETTER_BITS = [1ULL << <int>(letter if letter < 64 else NINE + 1 + letter % 64 % 26) for letter in [*range(128)] * 2]

cdef float LOGS[TABLED]
LOGS = [logf(max(count, 1)) for count in range(TABLED)]

cpdef enum Level:
    NEITHER = -1  # both values are blank
    BLANK
    ELSEWHERE  # one is blank, and the other's words are in another field
    EQUAL
    # For quantities, the next five are gaps of rising size.
    REWORDED
    CONTAINED
    SIMILAR
    OVERLAPPING
    DIFFERENT
    NUMBERED  # alike, but for a number or a code
    LEVELS


cdef struct Unmatched:
    # The words of one record that the other has nothing like. Weights are sums of rarity.
    float weight, share, words, rarest, support, trigram_cover, numbers, rarest_code


cdef struct WordFeatures:
    float cosine, same, moved, echoed, typo, short, typo_support
    float rarest_shared, numbers_shared, rarest_code_shared, digit_typos, digit_shorts
    Unmatched less, more


cdef struct FieldFeatures:
    WordFeatures words
    float both_filled, equal, first_words, last_words, given_names_differ, replaced, edit_similarity
    float few_edits, common_prefix, length, rarity_less, rarity_more, support, has_gap, gap, relative_gap


def _flattened(members, prefix=""):
    for name, value in members.items():
        yield from _flattened(value, f"{name}_") if isinstance(value, dict) else [(value, prefix + name)]


cdef list feature_names():
    """In the order of the struct's memory, which is that of the vectors."""
    cdef FieldFeatures places
    for at in range(sizeof(places) // sizeof(float)):
        (<float*>&places)[at] = at
    return [name.removeprefix("words_") for _, name in sorted(_flattened(places))]


FIELD_FEATURES = feature_names()
RECORD_FEATURES = FIELD_FEATURES[:sizeof(WordFeatures) // sizeof(float)]


cdef struct WordSums:
    # Sums over one record's words, in one field or in all.
    float weight[<int>AGREEMENTS]
    float total, squares, shared_squares, covered, typo_support, missing_support
    float missing_words, numbers_shared, numbers_missing, digit_typos, digit_shorts
    float rarest_shared, rarest_missing, rarest_code_shared, rarest_code_missing


cdef struct Record:
    Py_ssize_t row
    bint is_counted  # whether the holders of its words and values have been looked up
    Word* words
    int* starts  # of each field's words
    int* holders  # of each field's value
    uint64_t trigrams[1 << TRIGRAM_BITS - 6]


cdef inline float saturated(float count) noexcept nogil:
    return count / (count + 2)


cdef inline uint32_t trigram(const uint8_t* text) noexcept nogil:
    cdef uint32_t gram = (text[0] & LETTER) << 14 | (text[1] & LETTER) << 7 | text[2] & LETTER
    return <uint32_t>(gram * 0x9E3779B1U) >> 32 - TRIGRAM_BITS


cdef inline float trigram_cover(const Word* word, const uint64_t* trigrams) noexcept nogil:
    cdef int at, found = 0
    cdef uint32_t gram
    for at in range(word.length - 2):
        gram = trigram(word.text + at)
        found += trigrams[gram >> 6] >> (gram & 63) & 1
    return found / <float>max(word.length - 2, 1)


cdef inline void count_word(WordSums* sums, const Word* word, float cover) noexcept nogil:
    cdef float rarity = word.rarity
    sums.weight[<int>word.agreement] += rarity
    sums.total += rarity
    sums.squares += rarity * rarity
    sums.shared_squares += rarity * rarity * cover
    if word.agreement == MISSING:
        sums.covered += rarity * cover
        sums.missing_words += 1
        sums.missing_support += word.support
        sums.numbers_missing += word.shape == DIGITS or word.length == 1  # a lone letter is a label too
        sums.rarest_missing = max(sums.rarest_missing, rarity)
        sums.rarest_code_missing = max(sums.rarest_code_missing, rarity * (word.shape == MIXED))
    elif word.agreement == TYPO:
        sums.typo_support = max(sums.typo_support, word.support)
        sums.digit_typos += word.shape != LETTERS
    elif word.agreement == SHORT:
        sums.digit_shorts += word.shape != LETTERS
    else:
        sums.numbers_shared += word.shape == DIGITS
        sums.rarest_shared = max(sums.rarest_shared, rarity)
        sums.rarest_code_shared = max(sums.rarest_code_shared, rarity * (word.shape == MIXED))


cdef inline void write_unmatched(const WordSums* side, Unmatched* out) noexcept nogil:
    cdef float missing = side.weight[<int>MISSING]
    if side.missing_words:
        out.weight, out.share, out.words = saturated(missing), missing / side.total, saturated(side.missing_words)
        out.rarest, out.support = side.rarest_missing, side.missing_support / side.missing_words
        out.trigram_cover, out.numbers = side.covered / missing, saturated(2 * side.numbers_missing)
        out.rarest_code = side.rarest_code_missing


cdef inline void write_words(const WordSums* a, const WordSums* b, WordFeatures* out) noexcept nogil:
    if a.total == 0 or b.total > 0 and a.weight[<int>MISSING] > b.weight[<int>MISSING]:
        a, b = b, a
    if b.total == 0:
        out.cosine, a, b = a.shared_squares / max(a.squares, <float>1e-6), b, a
    else:
        out.cosine = sqrtf(a.shared_squares * b.shared_squares / (a.squares * b.squares))
    out.same = saturated((a.weight[<int>SAME] + b.weight[<int>SAME]) / 2)
    out.moved = saturated((a.weight[<int>MOVED] + b.weight[<int>MOVED]) / 2)
    out.echoed = saturated((a.weight[<int>ECHOED] + b.weight[<int>ECHOED]) / 2)
    out.typo = saturated((a.weight[<int>TYPO] + b.weight[<int>TYPO]) / 2)
    out.short = saturated((a.weight[<int>SHORT] + b.weight[<int>SHORT]) / 2)
    out.typo_support = max(a.typo_support, b.typo_support)
    out.rarest_shared = max(a.rarest_shared, b.rarest_shared)
    out.numbers_shared = saturated(a.numbers_shared + b.numbers_shared)
    out.rarest_code_shared = max(a.rarest_code_shared, b.rarest_code_shared)
    out.digit_typos = saturated(a.digit_typos + b.digit_typos)
    out.digit_shorts = saturated(a.digit_shorts + b.digit_shorts)
    write_unmatched(a, &out.less)
    write_unmatched(b, &out.more)


cdef inline bint lacks_given_name(const Record* record, int field) noexcept nogil:
    cdef int at
    for at in range(record.starts[field], record.starts[field + 1]):
        if record.words[at].agreement != SAME and record.words[at].length > 2 and record.words[at].is_given_name:
            return True
    return False


cdef inline float replacement(const Record* a, const Record* b, int field) noexcept nogil:
    """Above 0 if a word stands where the other record has another, between equal words. More if both recur."""
    cdef int first_a = a.starts[field], last_a = a.starts[field + 1] - 1, one
    cdef int first_b = b.starts[field], last_b = b.starts[field + 1] - 1, other
    cdef float found = 0
    for one in range(first_a, last_a + 1):
        for other in range(first_b, last_b + 1 if a.words[one].agreement == MISSING else first_b):
            if (
                b.words[other].agreement == MISSING
                and (a.words[one - 1].hash if one > first_a else 0) == (b.words[other - 1].hash if other > first_b else 0)
                and (a.words[one + 1].hash if one < last_a else 0) == (b.words[other + 1].hash if other < last_b else 0)
            ):
                found = max(found, <float>0.25 + min(a.words[one].support, b.words[other].support))
    return found


cdef inline float share_found(const Word* a, const Word* b) noexcept nogil:
    return ((a.agreement != MISSING) + (b.agreement != MISSING)) / <float>2


cdef double gap_between(const double* a, const double* b, int kind) noexcept nogil:
    """In thousandths of a number, in days, or in hundreds of metres."""
    cdef double east
    if kind == NUMBER:
        return 1000 * fabs(asinh(100 * a[0]) - asinh(100 * b[0]))
    if kind == TIME:
        return fabs(a[0] - b[0])
    east = 180 - fabs(180 - fabs(a[1] - b[1]))
    return 1112 * hypot(a[0] - b[0], east * cos((a[0] + b[0]) * M_PI / 360))


cdef Level level_of(const FieldFeatures* seen) noexcept nogil:
    """Of two values that differ. Levels are what EM counts; the weights also read the features themselves."""
    cdef const WordFeatures* words = &seen.words
    cdef float labels = min(words.less.numbers + words.less.rarest_code, words.more.numbers + words.more.rarest_code)
    if seen.has_gap:
        return <Level>(REWORDED + min(max(<int>(8 * seen.relative_gap + 5.5), 0), DIFFERENT - REWORDED))
    if words.digit_typos + labels > 0 and words.same > 0:
        return NUMBERED
    if words.more.weight == 0:
        return REWORDED
    if words.less.weight == 0:
        return CONTAINED
    if max(words.cosine, seen.edit_similarity) > 0.6:
        return SIMILAR
    return OVERLAPPING if max(words.cosine, seen.edit_similarity / 2) > 0.25 else DIFFERENT


@cython.final
cdef class RecordComparer:
    """One thread's scratch space."""

    cdef InvertedIndex index
    cdef Values values
    cdef const float[::1] spreads
    cdef float log_size
    cdef Record records[4]  # two of this pair, and two of the next
    cdef object words, numbers

    def __init__(self, InvertedIndex index, const float[::1] spreads):
        """`spreads` holds each field's mean `gap` between unrelated records."""
        self.index, self.values, self.spreads = index, index.values, spreads
        self.log_size = logf(index.size + UNSEEN)
        self.words = np.empty(4 * self.values.width * MAX_LETTERS * sizeof(Word), np.uint8)
        self.numbers = np.empty(8 * (self.values.width + 1), np.intc)
        cdef int at
        for at in range(4):
            self.records[at].words = <Word*>address(self.words) + at * self.values.width * MAX_LETTERS
            self.records[at].starts = <int*>address(self.numbers) + 2 * at * (self.values.width + 1)
            self.records[at].holders = self.records[at].starts + self.values.width + 1

    def compare(self, const int32_t[::1] a, const int32_t[::1] b):
        """Returns `RECORD_FEATURES` by pair, `FIELD_FEATURES` by pair and field, and a `Level` by both."""
        cdef Py_ssize_t pair, count = len(a), width = self.values.width
        result = (
            np.zeros((count, len(RECORD_FEATURES)), np.float32),
            np.zeros((count, width, len(FIELD_FEATURES)), np.float32),
            np.zeros((count, width), np.int8),
        )
        cdef WordFeatures* whole = <WordFeatures*>address(result[0])
        cdef FieldFeatures* fields = <FieldFeatures*>address(result[1])
        cdef signed char* levels = <signed char*>address(result[2])
        cdef Record* one
        cdef Record* other
        cdef int first = 0
        with nogil:
            if count:
                self.split(&self.records[0], a[0])
                self.split(&self.records[2], b[0])
            for pair in range(count):
                one, other = &self.records[first], &self.records[2 + pair % 2]
                # The next pair is split now, so that its entries in the index arrive while this is compared.
                if pair + 3 < count:
                    self.values.fetch(a[pair + 3], a[pair + 2])
                    self.values.fetch(b[pair + 3], b[pair + 2])
                if pair + 1 < count:
                    self.split(&self.records[3 - pair % 2], b[pair + 1])
                    if a[pair + 1] != a[pair]:
                        first = 1 - first
                        self.split(&self.records[first], a[pair + 1])
                self.count_holders(one)
                self.count_holders(other)
                # Alignment is greedy, so the records take their turns in the order of their content.
                if self.values.contents[a[pair]] > self.values.contents[b[pair]]:
                    one, other = other, one
                self.compare_records(one, other, whole + pair, fields + pair * width, levels + pair * width)
        return result

    cdef inline int holders(self, uint64_t hash, Py_ssize_t row) noexcept nogil:
        """How many other records hold the key."""
        return max(self.index.find(hash).count - self.index.holds(row), 0)

    cdef inline float rarity(self, int holders) noexcept nogil:
        return 1 - (LOGS[holders] if holders < TABLED else logf(holders)) / self.log_size

    cdef void split(self, Record* record, Py_ssize_t row) noexcept nogil:
        """Splits the row into words. A number or a time is one word, and a place has none."""
        cdef Py_ssize_t cell = row * self.values.width
        cdef const uint8_t* text
        cdef Word* word
        cdef int field, count = 0, start, length, at
        cdef uint32_t gram
        cdef uint64_t letters
        record.row, record.is_counted = row, False
        memset(record.trigrams, 0, sizeof(record.trigrams))
        for field in range(self.values.width):
            prefetch(self.index.home(self.values.hashes[cell + field]))
            record.starts[field], start = count, 0
            text = &self.values.text[self.values.starts[cell + field]]
            length = self.values.starts[cell + field + 1] - self.values.starts[cell + field]
            length *= self.values.kinds[field] != PLACE
            while start < length:
                word, letters = &record.words[count], 0
                word.text, word.field, word.first = text + start, field, text[start] & LETTER
                word.length = (length if self.values.kinds[field] >= NUMBER else word_end(text, start, length)) - start
                word.hash = text_hash(word.text, word.length)
                prefetch(self.index.home(word.hash))
                for at in range(start, start + word.length):
                    letters |= LETTER_BITS[text[at]]
                word.letters = letters
                word.shape = LETTERS if not letters & DIGIT_LETTERS else MIXED if letters & ~NUMERALS else DIGITS
                start, count = start + word.length, count + 1
            for at in range(length - 2):
                gram = trigram(text + at)
                record.trigrams[gram >> 6] |= 1ULL << (gram & 63)
        record.starts[self.values.width] = count

    cdef void count_holders(self, Record* record) noexcept nogil:
        cdef int at, holders
        cdef Word* word
        if record.is_counted:
            return
        record.is_counted = True
        for at in range(self.values.width):
            record.holders[at] = self.holders(self.values.hashes[record.row * self.values.width + at], record.row)
        for at in range(record.starts[self.values.width]):
            word = &record.words[at]
            holders = self.holders(word.hash, record.row)
            word.rarity, word.own_support = self.rarity(holders), saturated(holders)
            word.is_given_name = word.shape == LETTERS and is_given_name(word.hash)

    cdef void compare_records(
        self, Record* a, Record* b, WordFeatures* whole, FieldFeatures* fields, signed char* levels
    ) noexcept nogil:
        cdef int width = self.values.width, field, side, at
        cdef WordSums in_field[2]
        cdef WordSums in_all[2]
        cdef Record* record
        cdef Word* word
        cdef float cover
        for side in range(2):
            record = b if side else a
            for at in range(record.starts[width]):
                record.words[at].agreement, record.words[at].support = MISSING, record.words[at].own_support
        align(a.words, a.starts, b.words, b.starts, width)
        memset(in_all, 0, sizeof(in_all))
        for field in range(width):
            memset(in_field, 0, sizeof(in_field))
            for side in range(2):
                record = b if side else a
                for at in range(record.starts[field], record.starts[field + 1]):
                    word, cover = &record.words[at], 1
                    if word.agreement == MISSING:
                        cover = trigram_cover(word, (a if side else b).trigrams)
                    count_word(&in_field[side], word, cover)
                    count_word(&in_all[side], word, cover)
            write_words(&in_field[0], &in_field[1], &fields[field].words)
            levels[field] = self.compare_values(a, b, field, &fields[field])
        write_words(&in_all[0], &in_all[1], whole)

    cdef Level compare_values(self, Record* a, Record* b, int field, FieldFeatures* out) noexcept nogil:
        """Writes the features that follow the field's `words`, and returns its level."""
        cdef Py_ssize_t cell_a = a.row * self.values.width + field, cell_b = b.row * self.values.width + field
        cdef uint64_t hash_a = self.values.hashes[cell_a], hash_b = self.values.hashes[cell_b]
        cdef const uint8_t* text_a = &self.values.text[self.values.starts[cell_a]]
        cdef const uint8_t* text_b = &self.values.text[self.values.starts[cell_b]]
        cdef int length_a = self.values.starts[cell_a + 1] - self.values.starts[cell_a]
        cdef int length_b = self.values.starts[cell_b + 1] - self.values.starts[cell_b]
        cdef int kind = self.values.kinds[field], edits, prefix = 0, holders_a, holders_b
        cdef double gap
        if not hash_a or not hash_b:
            return NEITHER if hash_a == hash_b else ELSEWHERE if out.words.cosine > 0.5 else BLANK
        holders_a, holders_b = a.holders[field], b.holders[field]
        if hash_a == hash_b:  # a record that is only looked up is not counted in the index
            holders_a = holders_b = max(holders_a, holders_b)
        out.both_filled, out.length = 1, saturated(min(length_a, length_b) / <float>4)
        out.rarity_less, out.rarity_more = self.rarity(max(holders_a, holders_b)), self.rarity(min(holders_a, holders_b))
        out.support = saturated(min(holders_a, holders_b))
        if kind != PLACE:
            out.first_words = share_found(&a.words[a.starts[field]], &b.words[b.starts[field]])
            out.last_words = share_found(&a.words[a.starts[field + 1] - 1], &b.words[b.starts[field + 1] - 1])
        if hash_a == hash_b:
            out.equal = out.edit_similarity = out.few_edits = out.common_prefix = 1
            return EQUAL
        if kind != PLACE:
            length_a, length_b = min(length_a, MAX_EDITED), min(length_b, MAX_EDITED)
            edits = edit_distance(text_a, length_a, text_b, length_b)
            while prefix < min(length_a, length_b) and not (text_a[prefix] ^ text_b[prefix]) & LETTER:
                prefix += 1
            out.given_names_differ = lacks_given_name(a, field) and lacks_given_name(b, field)
            out.replaced = replacement(a, b, field)
            out.edit_similarity, out.few_edits = 1 - edits / <float>max(length_a, length_b), 1.0 / max(edits, 1)
            out.common_prefix = prefix / <float>min(length_a, length_b)
        if kind >= NUMBER:
            gap = gap_between(self.values.quantity(a.row, field), self.values.quantity(b.row, field), kind)
            if not isnan(gap):
                out.has_gap, out.gap = 1, logf(1 + min(gap, 1e6)) / 8
                out.relative_gap = out.gap - self.spreads[field]
        return level_of(out)
