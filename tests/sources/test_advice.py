"""Whoever passes the options that errors spell out must get the right rows, or another error."""

import ast
import json
import random
import re
from collections import Counter

import pytest

from fanfold import PermanentError
from fanfold.sources import csv_chunks, jsonl_chunks

OPTION = re.compile(r"""\b([a-z_]+)=("[^"]*"|'[^']*'|\d+|True|False|None)""")

WORDS = ["tea", "jam", "Zoë", "green tea", "nut"]
AWKWARD = ["a, b", "a;b", 'a "big" box', '5" nail', "one\ntwo", "C:\\", "a|b", ""]
TITLES = ["Sales", "Sales, May", "Sales\nas of May\n", "# by Al\n# on Monday", "Sales{pad}\n{pad}"]


def outcomes(source, path, size, options):
    """The rows at the end of each chain of advice, with the options that led there."""
    try:
        yield options, [row for chunk in source(path, size, **options) for row in chunk.rows()]
    except PermanentError as error:
        for name, value in OPTION.findall(str(error)):
            if name not in options:
                yield from outcomes(source, path, size, {**options, name: ast.literal_eval(value)})


def written(cell, delimiter, style):
    if style == "escaped":
        return re.sub(rf"[\\\n{delimiter}]", r"\\\g<0>", cell)
    if style == "quoted and escaped":
        return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", cell))
    needs_quotes = style == "quoted" or any(mark in cell for mark in f'"\n{delimiter}')
    return '"{}"'.format(cell.replace('"', '""')) if needs_quotes and style != "plain" else cell


def untidy_csv(chance):
    delimiter = chance.choice(",;\t|")
    style = chance.choice(
        ["minimal", "minimal", "quoted", "escaped", "quoted and escaped", "plain"]
    )
    names = ["id", "item", "note", "more"][: chance.randint(2, 4)]
    # A backslash alone is no sign of escapes, so no error would come of it.
    cells = WORDS + [cell for cell in AWKWARD if "escaped" not in style or "\\" not in cell]
    if style == "plain":
        cells = [*WORDS, '"Big" Al', '5" nail']
    ids = chance.choice([str, "r{}".format])
    table = [
        [ids(n), chance.choice(WORDS), *chance.choices(cells, k=len(names) - 2)]
        for n in range(chance.choice([2, 3, 6, 70]))
    ]
    fault = chance.choice(["none", "title", "title", "trailing", "short", "long", "cut", "cp1251"])
    if fault == "short" and len(names) > 2:
        table[-1][-1] = ""
    lines = [
        delimiter.join(written(cell, delimiter, style) for cell in row) for row in [names, *table]
    ]
    rows = [dict(zip(names, row, strict=True)) for row in table]
    if fault == "title":
        lines.insert(0, chance.choice(TITLES).format(pad=delimiter * (len(names) - 1)))
    elif fault == "trailing":
        lines[1:] = [line + delimiter for line in lines[1:]]
    elif fault == "short" and len(names) > 2:
        lines[-1] = lines[-1].rpartition(delimiter)[0]
    elif fault == "long":  # no option reads this file, nor the next two
        lines[-1] += f"{delimiter}one{delimiter}more"
        rows = None
    elif fault == "cut" and style == "quoted":
        lines[-1] = lines[-1][:-1]
        rows = None
    elif fault == "cp1251":
        return "\n".join([*lines, "чай"]).encode("cp1251", "replace"), None
    return "\n".join(lines) + "\n", rows


def test_advice_about_csv_never_misreads(write):
    chance = random.Random(1)
    followed = Counter()
    for _ in range(1500):
        content, rows = untidy_csv(chance)
        for options, read in outcomes(csv_chunks, write(content), chance.choice([1, 9999]), {}):
            if options:
                assert read == rows, (content, options)
                followed.update(list(options))
    assert set(followed) == {"escape", "quote", "ragged", "skip_lines"}


@pytest.mark.parametrize(
    "content",
    [
        "item;price, net\ntea;1,5\n",
        "name\nSmith, John\nDoe, Jane\n",
        "price\n1,5\n2,5\n",
        "id,item\n1,tea,hot\n2,jam,red\n",
        "id,item\n1,tea\n2,jam,red\n3,nut\n",
        'id,item\n1,"tea"\n2,"Big" Al\n',
        "Sales,,\nYear,2027,May\nid,item,cents\n1,tea,250\n",
        "Sales,Rome,May\nname,city\nAl,Rome\nBo,Oslo\n",
    ],
)
def test_a_csv_file_that_could_mean_two_things_gets_no_option_spelled_out(write, content):
    assert list(outcomes(csv_chunks, write(content), 1000, {})) == []


def test_advice_about_json_never_loses_an_object(write):
    chance = random.Random(1)
    followed = Counter()
    for _ in range(300):
        rows = [{"n": n, "in": [{"x": n}]} for n in range(chance.randint(1, 4))]
        lines = [json.dumps(row) for row in rows]
        body = chance.choice(
            [
                "\n".join(lines),
                "".join(lines),
                ",\n".join(lines),
                "[\n" + ",\n".join(lines) + "\n]",
                json.dumps(rows),
                "\n".join([*lines, '{"n": 9,}']),
                "\n".join(map(repr, rows)),
                "\n".join(json.dumps(row, indent=1) for row in rows),
            ]
        )
        path = write(chance.choice(["", "Export\n", "Export\nof May\n"]) + body)
        for options, read in outcomes(jsonl_chunks, path, chance.choice([1, 9999]), {}):
            assert not body.endswith(",}"), options
            assert read == rows, (path.read_text(), options)
            followed.update(list(options))
    assert set(followed) == {"skip_invalid", "skip_lines"}
