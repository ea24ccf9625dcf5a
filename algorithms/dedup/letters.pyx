"""A value as it is compared: its letters and digits, a byte each, with the high bit set where a word starts."""

from isopleth.algorithms.tables.number_text cimport is_digit

cdef uint8_t CODES[128]
CODES = ["0123456789abcdefghijklmnopqrstuvwxyz".find(chr(point)) + 1 for point in range(128)]

cdef enum:
    FIRST_FOREIGN = 39
    FOREIGN_CODES = 89
    FIRST_IDEOGRAPH = 0x2E80
    MIN_FILLER = 6  # a shorter run of one digit, such as the postcode 11111, is often real
    MIN_GROUPED = 7  # the digits of the shortest phone numbers
    MAX_GRADE_LETTERS = 2  # as in `AB-`; after a longer word, a hyphen is only punctuation
    PLACEHOLDER_SLOTS = 256

PLACEHOLDERS = (
    "na nan nil none null undefined unk unknown missing blank empty tbd tba notavailable notapplicable "
    "notknown notgiven notprovided notspecified unspecified nodata noemail nophone noname "
    "noaddress xx xxx xxxx xxxxx 123456789 1234567890 19000101 18991230 99991231 "
    "tbc tobeconfirmed tobedetermined tobedecided tobeannounced tobeadvised tobeassigned tobeprovided tobesupplied "
    "notset notstated notlisted notfound notrecorded notreported notentered notsupplied notdisclosed undisclosed "
    "nonegiven noneprovided novalue nonumber dontknow donotknow placeholder"
)
cdef uint64_t PLACEHOLDER_HASHES[PLACEHOLDER_SLOTS]


cdef bint is_grouped(const uint8_t* source, Py_ssize_t size) noexcept nogil:
    """Whether the marks between a code's digits only ease reading, as in a phone number.

    In `1 1/2` and `1.10.2` they mean something, and so do the one dot of a number and the three of an IP address.
    """
    cdef Py_ssize_t at, digits = 0, dots = 0, slashes = 0
    for at in range(min(size, MAX_LETTERS)):
        digits += is_digit(source[at])
        dots += source[at] == c"."
        slashes += source[at] == c"/"
    return dots % 2 == 0 if digits >= MIN_GROUPED else dots + slashes == 0


cdef bint ends_in_minus(const uint8_t* source, Py_ssize_t size) noexcept nogil:
    """Whether the value is a number or a grade that is followed by its sign, such as `100-` or `A-`."""
    cdef Py_ssize_t at
    cdef bint is_number = True, is_grade
    while size and source[size - 1] == c" ":
        size -= 1
    if size < 2 or source[size - 1] != c"-":
        return False
    is_grade = size - 1 <= MAX_GRADE_LETTERS
    for at in range(size - 1):
        is_number &= is_digit(source[at]) or source[at] in b"$,."
        is_grade &= c"a" <= source[at] <= c"z"
    return is_grade or is_number and is_digit(source[size - 2])


cdef Py_ssize_t read_letters(
    const uint8_t* source, Py_ssize_t size, bint is_code, bint is_signed, uint8_t* out, Py_ssize_t most, uint64_t* unkept
) noexcept nogil:
    """Writes the letters of folded UTF-8 text, and returns how many. Each ideograph is a word of two.

    `unkept` gets a hash of what `text_hash` loses: exact code points, where words start, and text past `most` letters.
    """
    cdef Py_ssize_t at = 0, length = 0
    cdef unsigned point, code, start = WORD_START
    cdef bint before_digit, after_digit, joins_digits = is_code and is_grouped(source, size)
    unkept[0] = 0
    if ends_in_minus(source, size):  # it goes first, so that `100-` equals `-100` and `A-` differs from `A+`
        out[0], length, start = SIGN | WORD_START, 1, 0
    while at < size and length < most:
        point = source[at]
        at += 1
        if c"a" <= point <= c"z":
            out[length] = CODES[point] | start
            length, start = length + 1, 0
            continue
        if point >= 128:
            point &= 0x1F if point < 0xE0 else 0x0F
            while at < size and source[at] & 0xC0 == 0x80:
                point = point << 6 | source[at] & 0x3F
                at += 1
            unkept[0] = mixed(unkept[0] + point)
            if point >= FIRST_IDEOGRAPH:
                out[length] = FIRST_FOREIGN + point // FOREIGN_CODES % FOREIGN_CODES | WORD_START
                length, start = length + 1, 0
            out[length] = FIRST_FOREIGN + point % FOREIGN_CODES | start
            length, start = length + 1, WORD_START if point >= FIRST_IDEOGRAPH else 0
            continue
        code = CODES[point]
        before_digit = at < size and is_digit(source[at])
        if code == 0:
            after_digit = length and out[length - 1] & LETTER <= NINE
            if before_digit and after_digit and joins_digits:
                start = 0
                continue
            if point == c"." and before_digit and after_digit and not start:
                code = DECIMAL_POINT
            elif point == c"-" and before_digit and (is_signed or at == 1):
                code = SIGN
            elif point in (c"+", c"#") and not start and not (at < size and source[at] < 128 and CODES[source[at]]):
                code = SIGN
            elif point == c"&":
                out[length], out[length + 1], out[length + 2] = CODES[c"a"] | WORD_START, CODES[c"n"], CODES[c"d"]
                length += 3
        if code == 0:
            start = start if point == c"'" else WORD_START
        # A column read as numbers has lost its leading zeros, so they never count.
        elif code != ZERO or length or not before_digit:
            out[length] = code | start
            length, start = length + 1, 0
    for at in range(at, size):
        if source[at] >= 128 or CODES[source[at]]:
            unkept[0] = mixed(unkept[0] + source[at])
    for at in range(length):
        unkept[0] = unkept[0] * 0x9E3779B97F4A7C15ULL + (out[at] >> 7)
    return length


cdef uint64_t hash_of(str word):
    cdef uint8_t letters[MAX_LETTERS]
    cdef uint64_t unkept
    cdef bytes data = word.encode()
    return text_hash(letters, read_letters(data, len(data), False, False, letters, WHOLE_LETTERS, &unkept))


cdef inline uint64_t* placeholder_slot(uint64_t hash) noexcept nogil:
    cdef uint64_t at = (hash >> 8) % PLACEHOLDER_SLOTS
    while PLACEHOLDER_HASHES[at] and PLACEHOLDER_HASHES[at] != hash:
        at = (at + 1) % PLACEHOLDER_SLOTS
    return &PLACEHOLDER_HASHES[at]


for _word in PLACEHOLDERS.split():
    placeholder_slot(hash_of(_word))[0] = hash_of(_word)


cdef bint is_placeholder(uint64_t hash) noexcept nogil:
    return placeholder_slot(hash)[0] != 0


cdef bint is_filler(const uint8_t* source, Py_ssize_t size) noexcept nogil:
    """A run of one digit, or of `x`, such as `000-000-0000`."""
    cdef Py_ssize_t at, count = 0
    cdef uint8_t first = 0
    for at in range(size):
        if source[at] >= 128 or CODES[source[at]]:
            first, count = first or source[at], count + 1
            if source[at] != first:
                return False
    return count >= MIN_FILLER and (is_digit(first) or first == c"x")
