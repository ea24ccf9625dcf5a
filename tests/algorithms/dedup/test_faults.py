import numpy as np
import pyarrow as pa
import pytest

from tests.support.dedup import fit, with_rows
from tests.support.fitting import labels, report
from tests.support.partitions import partition
from tests.support.people import no_duplicates, pair_f1, people, words

TABLE, TRUTH = people(800)
JOHN = {"first_name": "John", "surname": "Whitlock", "born": "1961-03-14", "street": "4 Mill Lane"}
JOHN |= {"postcode": "52901", "city": "Ripon", "email": "jw61@post.example"}


def evidence(model, a, b):
    return {each["field"]: each["evidence"] for each in model.explain(a, b)["fields"]}


def with_one_phone(phone):
    """400 people, of whom the first 50 have this one."""
    phones = np.random.default_rng(0).integers(10**9, 10**10, 350).astype(str).tolist()
    return no_duplicates(400)[0].append_column("phone", pa.array([phone] * 50 + phones))


@pytest.mark.parametrize(
    "vague",
    [
        {"first_name": "John", "surname": "Whitlock"},
        {"first_name": "J", "surname": "Whitlock", "city": "Ripon"},
    ],
)
def test_a_vague_record_does_not_chain_two_people(vague):
    other = JOHN | {"born": "1988-11-02", "street": "71 Quarry Road", "postcode": "18344", "city": "Stroud"}
    found = labels(fit(with_rows(TABLE, JOHN, JOHN, other | {"email": "zed@mail.test"}, vague)))
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("phone", [None, "", "N/A", "unknown", "000-000-0000", "9999999999"])
def test_a_blank_or_placeholder_phone_is_no_evidence(phone):
    model = fit(with_one_phone(phone))
    assert evidence(model, 0, 1)["phone"] == evidence(model, 0, 60)["phone"] == 0
    assert len(set(labels(model))) == 400


def test_a_switchboard_does_not_join_its_callers():
    assert len(set(labels(fit(with_one_phone("020 7946 0321"), threshold=0.2)))) == 400


def test_one_shared_postcode_adds_no_candidates():
    table, truth = people(4000)
    model = fit(table.drop_columns("postcode").append_column("postcode", pa.array(["52901"] * 4000)))
    assert report(model)["plan"]["candidate_pairs"] < 12 * len(table)
    assert pair_f1(truth, labels(model)) > 0.99
    assert abs(evidence(model, 0, 1)["postcode"]) < 0.1


def test_thousands_of_copies_are_one_entity_and_spoil_no_other():
    found = labels(fit(with_rows(TABLE, *[JOHN] * 3000)))
    assert set(found[:3000]) == {0}
    assert pair_f1(TRUTH, found[3000:]) > 0.98


def test_five_rows_with_one_duplicate():
    table = with_rows(no_duplicates(3)[0], JOHN, JOHN | {"first_name": "Jon", "email": None})
    assert partition(labels(fit(table))) == [0, 0, 2, 3, 4]


@pytest.mark.parametrize(
    ("second", "same"),
    [
        (("Bob Jones", "bob@example.com", "London", "UK"), False),
        (("Bob Jones", None, "London", "UK"), False),
        (("A. Brown", "alice@example.com", "London", "UK"), True),
        (("Alice Brown", "alice@example.com", "York", "UK"), True),
    ],
)
@pytest.mark.parametrize("others", [[], [("Wei Chen", "wei@corp.test", "Paris", "FR")]])
def test_a_shared_town_does_not_join_a_handful_of_strangers(second, same, others):
    rows = [("Alice Brown", "alice@example.com", "London", "UK"), second, *others]
    found = labels(fit([dict(zip(("name", "email", "city", "country"), row, strict=True)) for row in rows]))
    assert (found[0] == found[1]) == same


@pytest.mark.parametrize(
    ("name", "same"),
    [("Jane Smith", False), ("Jon Smith", True), ("Jack Smith", True), ("Smith, John", True)],
)
def test_two_records_at_one_address_are_told_apart_by_name(name, same):
    home = {"street": "12 Mill Lane", "city": "Leeds", "email": "smiths@example.com"}
    found = labels(fit([{"name": "John Smith", **home}, {"name": name, **home}]))
    assert (found[0] == found[1]) == same


@pytest.mark.parametrize(
    ("heading", "one", "other", "same"),
    [
        ("name", "Ravi Kumar", "Anita Kumar", False),
        ("Full Name", "Wei Zhang", "Fang Zhang", False),
        ("first_name", "Chidi", "Ngozi", False),
        ("name", "Ravi Kumar", "R. Kumar", True),
        ("company", "Blue Door Cafe", "The Blue Door", True),
    ],
)
def test_names_that_are_not_english_are_known_by_their_heading(heading, one, other, same):
    home = {"street": "12 Mill Lane", "city": "Leeds", "postcode": "LS1 4AB"}
    # Two rows say little, so a match may be left for review.
    chance = fit([{heading: one, **home}, {heading: other, **home}]).explain(0, 1)["probability"]
    assert chance > 0.4 if same else chance < 0.2


def test_housemates_stay_apart_where_streets_and_emails_are_all_alike():
    random = np.random.default_rng(0)
    rows, truth = [], []
    for home, (surname, one, other) in enumerate(words(random, 600).reshape(-1, 3)):
        street = f"{home + 1} {random.choice(['Orchard', 'Victoria', 'Harbour', 'Station'])} Road"
        city = random.choice(["Leeds", "York", "Bristol", "Oxford"])
        for given in [[one, one], [one, other], [one], [one]][home % 4]:
            email = f"{given}.{surname}@example.com"
            rows.append({"name": f"{given} {surname}", "email": email, "street": street, "city": city})
            truth.append(email)
    assert pair_f1(np.unique(truth, return_inverse=True)[1], labels(fit(rows))) > 0.98


def test_rows_that_are_all_the_same_are_one_entity():
    assert set(labels(fit([JOHN] * 2))) == set(labels(fit([JOHN] * 200))) == {0}


def test_empty_rows_stay_alone():
    found = labels(fit(with_rows(TABLE, {}, {}, {"city": "n/a"})))
    assert np.bincount(found)[found[:3]].tolist() == [1, 1, 1]


def test_the_order_of_rows_and_columns_and_the_threads_change_nothing():
    table, _ = people(3000, typos=0.4, blanks=0.3)
    order = np.random.default_rng(1).permutation(len(table))
    first = fit(table)
    second = fit(table.take(order).select(table.column_names[::-1]), threads=3)
    assert partition(labels(first)[order]) == partition(labels(second))
    assert np.array_equal(first.merges.heights, second.merges.heights)


@pytest.mark.parametrize(
    "rows",
    [
        [("Mary Ann Lee", "York"), ("MaryAnnLee", "York"), ("Lee, Mary", "York"), ("Tom Okafor", "Leeds")],
        [("Mary", "Okafor"), ("Okafor", "Mary"), ("Zed", "Horvat")],
    ],
    ids=["words run together", "values swapped"],
)
def test_the_order_of_rows_that_hold_the_same_letters_changes_nothing(rows):
    first, second = (fit([{"a": a, "b": b} for a, b in each]) for each in (rows, rows[::-1]))
    assert first.params == second.params
    assert np.array_equal(first.merges.heights, second.merges.heights)


def test_records_of_very_many_words_are_matched_field_by_field():
    texts = words(np.random.default_rng(0), 6 * 12 * 40).reshape(6, 12, 40)
    rows = [{f"note {at}": " ".join(text) for at, text in enumerate(row)} for row in texts]
    assert partition(labels(fit([*rows, rows[0] | {"note 3": None}]))) == [0, 1, 2, 3, 4, 5, 0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("José", "Muñoz-Ørsted"), ("JOSE", "munoz orsted")),
        (("Harriet", "Blackwood"), ("Blackwood", "Harriet")),
        (("Александр", "Кузнецов"), ("АЛЕКСАНДР", "Кузнецв")),
        (("Γιώργος", "Παπαδόπουλος"), ("ΓΙΩΡΓΟΣ", "ΠΑΠΑΔΟΠΟΥΛΟΣ")),
        (("秀英", "欧阳"), ("欧阳", "秀英")),
        (("مُحَمَّد", "الخطيب"), ("محمد", "الخطيب")),
    ],
)
def test_accents_case_swaps_and_scripts(one, other):
    rows = [{"first_name": first, "surname": last, "city": "Ripon"} for first, last in (one, other)]
    model = fit(with_rows(TABLE, *rows))
    assert labels(model)[0] == labels(model)[1]
    assert min(evidence(model, 0, 1)[name] for name in ("first_name", "surname")) > 3


def test_a_value_that_agrees_with_a_blank_was_found_in_another_field():
    model = fit(with_rows(TABLE, JOHN | {"email": "john@whitlock"}, JOHN | {"email": None}))
    (email,) = (each for each in model.explain(0, 1)["fields"] if each["field"] == "email")
    assert (email["agreement"], email["swapped"]) == ("similar", True)


def test_rare_values_count_for_more():
    counts = TABLE["surname"].drop_null().value_counts().to_pylist()
    common = max(counts, key=lambda each: each["counts"])["values"]
    model = fit(with_rows(TABLE, *({"surname": name} for name in (common, common, "Whitlock", "Whitlock"))))
    assert evidence(model, 2, 3)["surname"] > evidence(model, 0, 1)["surname"] + 2


def test_copies_of_a_column_do_not_join_those_who_share_it():
    table, truth = no_duplicates(2000)
    for name in ("zip", "code", "post"):
        table = table.append_column(name, table["postcode"])
    assert partition(labels(fit(table))) == partition(truth)
