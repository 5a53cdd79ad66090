from benchmarks.reference_scores import averaged, pooled, score_implementations, score_references

ROW = {
    "language": "python",
    "references": [["a.py", 1], ["a.py", 2], ["a.py", 3]],
    "related": [["b.py", 1], ["b.py", 2]],
    "unjudged": [["c.py", 1]],
    "implementations": [["a.py", 3], ["d.py", 1]],
    "unjudged_implementations": [["e.py", 1]],
}


def result(path, line, kind="call", certain=True):
    return {"path": path, "line": line, "kind": kind, "certain": certain}


def test_a_line_counts_once_and_is_certain_if_any_result_on_it_is():
    results = [result("a.py", 1), result("a.py", 1, certain=False)]
    score = score_references(ROW, [*results, result("a.py", 2, certain=False), result("z.py", 9)])
    assert score.counts == {
        "true returned": (2, 3),
        "certain that are true": (1, 2),
        "true that are certain": (1, 3),
        "returned that are true": (2, 3),
    }
    assert score.missed == [("a.py", 3)]
    assert score.only_possible == [("a.py", 2)]
    assert score.wrongly_certain == [("z.py", 9)]


def test_unjudged_lines_and_other_languages_are_ignored():
    assert not score_references(ROW, [result("c.py", 1), result("a.js", 1)]).returned


def test_an_override_is_excused_but_a_call_to_one_is_false():
    declared = [result("b.py", 1, "implementation"), result("d.py", 1, "implementation")]
    assert score_references(ROW, [*declared, result("b.py", 2)]).wrongly_certain == [("b.py", 2)]


def test_a_subtype_that_names_its_base_is_a_true_reference():
    score = score_references(ROW, [result("a.py", 3, "implementation")])
    assert score.counts["true returned"] == (1, 3)


def test_implementations_are_scored_against_the_subtypes():
    score = score_implementations(ROW, [result("d.py", 1), result("a.py", 1), result("e.py", 1)])
    assert (score.missed, score.wrongly_certain) == ([("a.py", 3)], [("a.py", 1)])


def test_pooling_weighs_lines_and_averaging_weighs_symbols():
    fractions = [(9, 9), (0, 1), (0, 0)]
    assert (pooled(fractions), averaged(fractions)) == (0.9, 0.5)
    assert pooled([(0, 0)]) is averaged([(0, 0)]) is None
