from itertools import permutations

import pytest

from readroom_daemon.tools.rendering import render_evidence
from readroom_sandbox.protocol.evidence import Evidence, GatherEvidence
from tests.support.snapshots import build_snapshot, open_snapshot


def filler(name):
    return "".join(f"def {name}_{n}(value):\n    return value\n\n\n" for n in range(400))


FILES = {
    "README.md": "[![build](badge.svg)](ci)\n\n# Parcelo\n\nParcelo books couriers for shops.\n",
    "pyproject.toml": '[project]\nname = "parcelo"\ndependencies = ["barcodes>=4.7"]\n',
    "parcelo/limits.py": f"{filler('early')}HEAVIEST = 31_500\n",
    "parcelo/booking.py": (
        f"from parcelo.limits import HEAVIEST\n\n{filler('before')}"
        "def book_courier(parcel):\n" + "    prepare()\n" * 30 + "    if parcel.grams > HEAVIEST:\n"
        '        raise OverweightError("the courier refuses this weight")\n\n\n'
        f"{filler('after')}"
    ),
    "parcelo/labels.go": (
        "package labels\n\nconst retryPause = 45\n\n"
        + "func unrelated() {}\n\n" * 30
        + "// Turns a postcode into the depot that sorts it.\n"
        "func route(code string) string {\n\treturn table[code]\n}\n\n"
        "func reprint() {\n\tsleep(retryPause) // the printer jammed\n}\n"
    ),
    "parcelo/export.py": "def export_invoices():\n    timeout = 90\n    send(timeout)\n",
    "parcelo/tracking.py": "def poll_tracker():\n    timeout = 12\n    fetch(timeout)\n",
    "tests/test_booking.py": "def test_courier_refuses_weight():\n    assert refuses(parcel)\n",
    "data/wide.txt": "zeppelin " * 5000,
}


@pytest.fixture(scope="module")
def gather(tmp_path_factory):
    call = open_snapshot(build_snapshot(tmp_path_factory.mktemp("snapshot"), FILES))
    return lambda question, chars=2400, earlier=(): call(
        GatherEvidence(question, chars, list(earlier))
    )


def text_of(evidence):
    return "\n".join(passage.text for passage in evidence.passages)


def test_a_passage_is_tight_and_comes_with_its_function_and_constant(gather):
    evidence = gather("How many grams may a parcel weigh before the courier refuses it?")
    for line in ("parcel.grams > HEAVIEST", "HEAVIEST = 31_500"):
        assert line in text_of(evidence)
    assert "] in book_courier" in render_evidence(evidence).text
    assert text_of(evidence).count("prepare()") < 10
    assert [each.path for each in evidence.passages[:2]] == [
        "parcelo/limits.py",
        "parcelo/booking.py",
    ]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How long do we wait when the printer jammed?", "retryPause = 45"),
        ("Which function finds the depot for a postcode?", "func route("),
        ("Which version of barcodes is needed?", ">=4.7"),
        ("Which exception does book_courier raise?", "OverweightError"),
    ],
)
def test_the_evidence_holds_the_answer(gather, question, answer):
    assert answer in text_of(gather(question, 600))


@pytest.mark.parametrize("chars", [150, 600, 5000])
@pytest.mark.parametrize("question", ["How is a courier booked?", "What does this repo do?"])
def test_passages_are_the_files_own_lines_within_the_budget(gather, question, chars):
    evidence = gather(question, chars)
    assert evidence.passages
    assert len(render_evidence(evidence).text) <= chars
    for passage in evidence.passages:
        lines = FILES[passage.path].split("\n")[passage.start_line - 1 : passage.end_line]
        assert passage.text.split("\n") == lines


def test_spare_room_goes_to_whole_functions_when_the_question_is_open(gather):
    assert text_of(gather("How is a courier booked?", 5000)).count("prepare()") == 30


def test_a_question_that_merely_mentions_a_request_or_a_limit_stays_open(gather):
    evidence = gather("What happens to a request over the limit in book_courier?")
    assert text_of(evidence).count("prepare()") == 30


def test_a_very_long_line_is_cut_with_a_mark(gather):
    assert text_of(gather("Where is the zeppelin?")).endswith("[…]")


@pytest.mark.parametrize(("subject", "answer"), [("poll_tracker", "12"), ("export_invoices", "90")])
def test_a_follow_up_is_about_what_came_before(gather, subject, answer):
    evidence = gather("What is its timeout?", earlier=[f"What does {subject} do?", "Its job."])
    assert f"timeout = {answer}" in evidence.passages[0].text


def test_a_new_subject_ignores_the_conversation(gather):
    question = "Which function finds the depot for a postcode?"
    assert gather(question, earlier=["What does poll_tracker do?", "Polls."]) == gather(question)


@pytest.mark.parametrize(
    "question", ["What does this repo do?", "Give me an overview", "What is Parcelo?"]
)
def test_a_broad_question_gets_a_map_and_the_opening_of_the_readme(gather, question):
    evidence = gather(question)
    assert {"parcelo/", "tests/", "parcelo/booking.py"} <= set(evidence.overview)
    assert text_of(evidence) == "# Parcelo\n\nParcelo books couriers for shops."


def test_a_vague_follow_up_is_not_taken_for_a_broad_question(gather):
    evidence = gather("How does it work?", earlier=["Where is poll_tracker?", "In one file."])
    assert (evidence.overview, evidence.passages[0].path) == ([], "parcelo/tracking.py")


@pytest.mark.parametrize("layout", ["{asked}\n{pasted}", "{pasted}\n{asked}"])
def test_what_is_asked_counts_before_or_after_a_long_paste(gather, layout):
    pasted = "\n".join(map("".join, permutations("bcdfg")))
    question = layout.format(asked="Why does poll_tracker fetch?", pasted=pasted)
    assert "parcelo/tracking.py" in {each.path for each in gather(question, 20_000).passages}


def test_an_unrelated_question_gets_nothing(gather):
    assert gather("Which value does Kubernetes give sidecar autoscaling quotas?") == Evidence([])


@pytest.mark.parametrize("question", ["What does this repo do?", "Where is tax set?", "?", "税"])
def test_an_empty_repository_gives_no_evidence(tmp_path, question):
    call = open_snapshot(build_snapshot(tmp_path, {}))
    assert call(GatherEvidence(question, 2400)) == Evidence([])


@pytest.mark.parametrize(
    "question",
    [
        "Wofür wird eigentlich poll_tracker hier überall gebraucht?",
        "这个项目里的 tracker 是怎么工作的",
    ],
)
def test_a_question_in_another_language_is_matched_by_its_names(gather, question):
    assert gather(question).passages[0].path == "parcelo/tracking.py"


@pytest.mark.parametrize("question", ["How does the Layout component work?", "What is `layout`?"])
def test_a_general_word_written_as_a_name_is_looked_up(tmp_path, question):
    files = {"README.md": "# Site\n", "ui/page.js": "function Layout() {\n  return grid;\n}\n"}
    evidence = open_snapshot(build_snapshot(tmp_path, files))(GatherEvidence(question, 2200))
    assert (evidence.overview, evidence.passages[0].path) == ([], "ui/page.js")
