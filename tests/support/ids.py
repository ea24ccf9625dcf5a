"""Hypothesis strategies for whatever callers may use as an id."""

from hypothesis import strategies as st

from isopleth.algorithms.tables.ids import id_of

PIECES = [*"/.%?#&+ \n\t\"',0-17", "..", "%2F", ".0", "e\u0301", "\xa0", "\u200b", "\u212b", "NA", "0x", "名"]
TEXT_IDS = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=5).map("".join),
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12),
).filter(id_of)
IDS = TEXT_IDS | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False)
