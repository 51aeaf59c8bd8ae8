"""Past each stated limit the refusal is clear, and comes before the memory is taken."""

import json
import subprocess
import sys
from contextlib import nullcontext
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from ad_account.limits import LARGEST_FILE, LARGEST_UNPACKED, MEGABYTE, MOST_GOALS, MOST_ROWS
from bidwright import Refusal
from bidwright.amazon.sizes import require_small_workbook
from planner.conversation import LONGEST_MESSAGE
from tests.scripted import Talk
from tests.shop import SHEET, TODAY, acos, only

# The cap is on what the process may take beyond what its libraries have mapped.
UNDER_A_CAP = """
import json, resource, sys, psutil
from bidwright import Bidwright, Refusal
api = Bidwright(today=sys.argv[1])
api.import_files(sys.argv[2], marketplace="US")
cap = psutil.Process().memory_info().data + 400 * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
for path in sys.argv[3:]:
    try:
        api.set_goals(path) if path.endswith("yaml") else api.import_files(path)
    except Refusal as refusal:
        print(json.dumps(str(refusal)))
"""


def too_large(shop):
    with (huge := shop.path("huge.csv")).open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    yield huge, "over 1,024 MB"

    with ZipFile(bomb := shop.path("bomb.xlsx"), "w", ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", " ")
        book.filelist[0].file_size = LARGEST_UNPACKED + 1
    yield bomb, "unpacks to over 2,048 MB"

    book = openpyxl.Workbook()
    book.active.title, book.active["A1"], book.active["XFD1048576"] = SHEET, "Entity", "stray"
    book.save(far := shop.path("far.xlsx"))
    yield far, "row 1,048,576 and column 16,384"

    yield shop.text("sku,price\n" + "a\n" * MOST_ROWS), "over 10,000,000 rows"
    yield shop.text("sku,price" + "," * 9000 + "\n" + "a\n" * 500_000), "column 9,002"

    yield shop.text("goals: []\n" + "#" * 2 * MEGABYTE, "long.yaml"), "over 2 MB"
    aliases = "".join(f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 30)}]\n" for n in range(9))
    yield shop.text(f"l0: &l0 [x]\n{aliases}goals: []", "aliases.yaml"), "over 200,000 values"
    yield shop.text("goals: " + "[" * 3000, "deep.yaml"), "nests too deeply"
    yield shop.goals(*(acos(0.3, **only(str(n))) for n in range(MOST_GOALS + 1))), "at most 500"


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_what_is_too_large_is_refused_within_400_megabytes(shop):
    paths, causes = zip(*too_large(shop), strict=True)

    finished = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, str(TODAY), shop.sheet(), *paths],
        capture_output=True,
        text=True,
        check=False,
    )

    assert finished.returncode == 0, finished.stderr[-2000:]
    for refusal, cause in zip(map(json.loads, finished.stdout.splitlines()), causes, strict=True):
        assert cause in refusal
    assert shop.sql("SELECT count(*) FROM imports") == [(1,)]


@pytest.mark.parametrize(
    ("cells", "refused"),
    [
        (["BZ49999"], False),
        (["BZ51000"], False),
        (["BZ52000"], True),
        (["BZ100000"], True),
        (["A1000000"], False),
        (["A40000", "CZ1"], True),
        (["A40000", "cz1"], True),
        (["XFD1"], False),
        (["AAA1", "A6000"], True),
    ],
)
def test_a_sheet_is_refused_only_if_its_far_cells_enclose_millions_of_empty_ones(cells, refused):
    with ZipFile(content := BytesIO(), "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", "".join(f'<c r="{cell}"><v>1</v></c>' for cell in cells))

    with pytest.raises(Refusal, match="nearly all between are empty") if refused else nullcontext():
        require_small_workbook(content.getvalue())


def test_a_long_message_never_reaches_the_model(shop):
    shop.load(shop.sheet())

    turn = Talk(today=TODAY)("a" * (LONGEST_MESSAGE + 1))

    assert (turn.outcome, turn.model) == ("refuse", None)


def test_an_endless_file_is_refused(shop):
    shop.load(shop.sheet())

    with pytest.raises(Refusal, match="over 2 MB"):
        shop.api().set_goals("/dev/zero")
