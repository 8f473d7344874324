import bz2
import gzip
import lzma
import re

import pytest

from fanfold import PermanentError
from fanfold.sources import CsvChunk, csv_chunks

CLEAN = 'id,name,note\n1,Zoë,"a, b; c"\n2,Al,"say ""hi"""\n3,Bo,\n'
ROWS = [
    {"id": "1", "name": "Zoë", "note": "a, b; c"},
    {"id": "2", "name": "Al", "note": 'say "hi"'},
    {"id": "3", "name": "Bo", "note": ""},
]


def read(path, size=10, **options):
    chunks = list(csv_chunks(path, size=size, **options))
    sent = [CsvChunk.model_validate_json(each.model_dump_json(), strict=True) for each in chunks]
    assert sent == chunks
    return [row for chunk in sent for row in chunk.rows()]


def delimited(delimiter):
    return re.sub(",(?! )", delimiter, CLEAN)


SAME_ROWS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "bom before a quote": '\ufeff"id"' + CLEAN[2:],
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": delimited(";"),
    "tabs": delimited("\t"),
    "bars": delimited("|"),
    "a space after each comma": delimited(", "),
    "spaces around the names": CLEAN.replace("id,name,", " id ,name ,"),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n \n"),
    "rows of empty cells": ",,\n" + CLEAN.replace("\n", "\n,,\n"),
    "empty columns at the right": CLEAN.replace("\n", ",,\n"),
    "no last newline": CLEAN.rstrip("\n"),
    "a delimiter after each row but the header": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "a delimiter after the header only": CLEAN.replace("\n", ",\n", 1),
    "excel's sep line": "sep=,\r\n" + CLEAN,
    "a sep line with a rare delimiter": "\ufeffsep=^\n" + delimited("^"),
    "a sep line that was saved again": '"SEP=;";;\n' + delimited(";"),
    "utf-16": CLEAN.encode("utf-16"),
    "excel's unicode text": ("\ufeff" + delimited("\t").replace("\n", "\r\n")).encode("utf-16-le"),
    "big-endian utf-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "utf-16 in gzip": gzip.compress(CLEAN.encode("utf-16")),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": b"".join(gzip.compress(x.encode()) for x in (CLEAN[:20], CLEAN[20:])),
}


@pytest.mark.parametrize("size", [1, 25, 1000])
@pytest.mark.parametrize("form", SAME_ROWS)
def test_forms_give_the_rows_of_a_clean_file(write, form, size):
    assert read(write(SAME_ROWS[form]), size) == ROWS


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "utf-16-le", "utf-16-be", "gb18030"])
def test_another_encoding_is_refused_until_it_is_named(write, encoding, pack):
    path = write(pack(CLEAN.encode(encoding)))
    with pytest.raises(PermanentError, match=r"data.csv, line [12]: .*not utf-8.*encoding="):
        read(path)
    assert read(path, encoding=encoding) == ROWS


@pytest.mark.parametrize(("encoding", "bad"), [("utf-8", b"\xe9"), ("utf-16-le", b"\x00\xdc")])
def test_a_bad_byte_far_into_the_file_is_named_by_its_line(write, encoding, bad):
    path = write(("a,b\r\n" + "1,2\r\n" * 70_000).encode(encoding) + bad + b"..")
    with pytest.raises(PermanentError, match="line 70002: "):
        read(path, 50_000, encoding=encoding)


@pytest.mark.parametrize(
    "title",
    ["Staff\n", "Staff\nas of May\n\n", "Staff, May\n", "Staff,,\n,,\n", "# by a; b\n"],
)
@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("ragged", ["error", "pad", "fit", "skip"])
def test_a_title_is_refused_with_the_option_that_skips_it(write, title, delimiter, ragged):
    path = write(title.replace(",,", delimiter * 2) + delimited(delimiter))
    with pytest.raises(PermanentError, match=r"data.csv, line \d: .*title.*skip_lines=") as refusal:
        read(path, ragged=ragged)
    lines = title.count("\n")
    assert re.findall(r"skip_lines=(\d+)", str(refusal.value)) in ([], [str(lines)])
    assert read(path, skip_lines=lines) == ROWS


def test_a_ragged_row_is_named_by_its_line_and_can_be_fitted_or_skipped(write):
    path = write('a,b\n1,"x\ny"\n\n2\n3,4,5\n6,7\n8,9\n')
    with pytest.raises(PermanentError, match=r"data.csv, line 5: .*1 cells.*ragged="):
        read(path)
    assert [row["b"] for row in read(path, ragged="fit")] == ["x\ny", "", "4", "7", "9"]
    assert [row["a"] for row in read(path, ragged="skip")] == ["1", "6", "8"]


@pytest.mark.parametrize(
    ("header", "keys"),
    [
        ("a,b,a,a", ["a", "b", "a.1", "a.2"]),
        ("a,a,a.1,a.1", ["a", "a.2", "a.1", "a.1.1"]),
        (",a,b,c", ["", "a", "b", "c"]),
        (",,a,b", ["", ".1", "a", "b"]),
        ("a,,b,", ["a", "", "b", ".1"]),
    ],
)
def test_columns_with_the_same_name_or_none_lose_no_cell(write, header, keys):
    path = write(f"{header}\n0,x,y,z\n1,u,v,w\n")
    assert read(path) == [dict(zip(keys, cells, strict=True)) for cells in ("0xyz", "1uvw")]
    assert read(path, columns=list("pqrs"))[0] == {"p": "0", "q": "x", "r": "y", "s": "z"}


@pytest.mark.parametrize("ragged", ["error", "pad", "fit", "skip"])
@pytest.mark.parametrize("rows", ["1,tea,\n2,jam,\n", "1,tea,,\n2,jam,\n", "1,tea,\n2,jam\n"])
def test_rows_may_end_with_a_delimiter(write, rows, ragged):
    expected = [{"id": "1", "item": "tea"}, {"id": "2", "item": "jam"}]
    assert read(write("id,item\n" + rows), ragged=ragged) == expected
    assert read(write(rows), ragged=ragged, header=False, columns=["id", "item"]) == expected


@pytest.mark.parametrize(
    "rows", ["1,Al,x\n2,Smith, John,\n", "1,5,\n2,1,50,\n", "1,5,x\n2,1,50,\n3,6,y\n"]
)
def test_a_row_that_a_stray_delimiter_shifted_is_refused(write, rows):
    with pytest.raises(PermanentError, match=r"line 3: .*ragged"):
        read(write("id,what,note\n" + rows))


def test_another_delimiter_in_a_cell_is_no_sign_of_a_title(write):
    assert read(write("id;item\n1;tea;\n2;a,b;\n"))[1] == {"id": "2", "item": "a,b"}


def test_padding_never_drops_a_value(write):
    assert [row["b"] for row in read(write("a,b\n1\n2,3,,\n4,5\n"), ragged="pad")] == ["", "3", "5"]
    with pytest.raises(PermanentError, match=r"line 3: .*3 cells"):
        read(write("a,b\n1,2\n3,4,5\n6,7\n"), ragged="pad")


def test_rows_may_have_more_columns_than_the_header_once_they_are_named(write):
    path = write("a,b\nr1,1,2\nr2,3,4\n")
    with pytest.raises(PermanentError, match="all 3 columns with columns="):
        read(path)
    assert [row["row"] for row in read(path, columns=["row", "a", "b"])] == ["r1", "r2"]


@pytest.mark.parametrize(
    "content",
    [
        "Sales, May\nitem,cents\ntea,250\n",
        "Exported:,today\nitem,cents\ntea,250\n",
        "Exported,2027-01-04\nitem,cents\ntea,250\njam,400\n",
        "Report,Sales\n\nitem,cents\ntea,250\njam,400\n",
        "Sales,Rome,May\nitem,cents\ntea,250\n",
        "Sales, May\nitem;price\ntea;2,5\njam;4,0\n",
        "Staff,Rome\nname,city,team\nAl,Rome,red\n",
        "Sales,,\nitem,2026,2027\ntea,1,2\n",
        "Details,,Values,\nid,item,net,gross\n1,tea,2,3\n",
    ],
)
@pytest.mark.parametrize("ragged", ["error", "fit", "skip"])
def test_a_title_of_several_cells_is_not_taken_for_the_header(write, content, ragged):
    with pytest.raises(PermanentError, match=r"line 1: .*title"):
        read(write(content), ragged=ragged)


@pytest.mark.parametrize("content", ["Staff,\nid,name\n1,Al\n", "Staff\nname,city\nAl,Rome\n"])
def test_naming_the_columns_does_not_make_a_header_into_data(write, content):
    with pytest.raises(PermanentError, match="title"):
        read(write(content), columns=["a", "b"])


@pytest.mark.parametrize("row", ["nut,many", ",kg", "Total,"])
def test_a_first_row_of_words_is_data(write, row):
    assert len(read(write(f"sku,quantity\n{row}\nbolt,3\npin,4\n"))) == 3


def test_skipping_every_row_is_refused(write):
    with pytest.raises(PermanentError, match="all of them would be skipped"):
        read(write("1,2,3\n4,5,6\n"), header=False, columns=["a", "b"], ragged="skip")


def test_a_sep_line_counts_as_a_line_and_holds_below_a_title(write):
    assert read(write("sep=,\n" + CLEAN), skip_lines=1) == ROWS
    assert read(write("sep=^\nStaff\n" + delimited("^")), skip_lines=2) == ROWS


@pytest.mark.parametrize("marked", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_overrides_the_encoding_of_the_other_files(write, marked):
    paths = [write(CLEAN.encode(encoding), encoding) for encoding in ("cp1252", marked)]
    assert read(paths, encoding="cp1252") == ROWS * 2


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(
    ("written", "cell"),
    [
        (r'"a \"big\" box"', 'a "big" box'),
        (r'"5\""', '5"'),
        (r'"say \", then"', 'say ", then'),
        (r"a\,b\\c\N", r"a,b\c\N"),
        ("one\\\ntwo", "one\ntwo"),
        ("one\\\r\\\ntwo", "one\r\ntwo"),
    ],
)
def test_backslash_escapes(write, written, cell, size):
    path = write(f"id,item\n1,{written}\n2,tea\n3,{written}")
    for ragged in ("error", "skip"):
        with pytest.raises(PermanentError, match=re.escape(r'escape="\\"')):
            read(path, size, ragged=ragged)
    assert [row["item"] for row in read(path, size, escape="\\")] == [cell, "tea", cell]


@pytest.mark.parametrize("size", [1, 10_000])
@pytest.mark.parametrize("written", ['"a \\"big\\" box"', "a\\,b", "one\\\ntwo"])
def test_an_escape_far_into_the_file_is_named(write, written, size):
    with pytest.raises(PermanentError, match=r"line 10[23]: .*escape="):
        read(write("id,item\n" + "1,tea\n" * 100 + f"2,{written}\n"), size)


def test_a_backslash_is_ordinary_by_default(write):
    assert read(write('a,b\n"C:\\",D:\\\n')) == [{"a": "C:\\", "b": "D:\\"}]


@pytest.mark.parametrize(
    ("pack", "name"),
    [
        (bz2.compress, "bzip2"),
        (lzma.compress, "xz"),
        (lambda data: b"PK\x03\x04\n" + data, "zip"),
        (lambda data: b"\x28\xb5\x2f\xfd" + data, "Zstandard"),
        (lambda data: gzip.compress(gzip.compress(data)), "gzip twice"),
    ],
)
def test_other_compression_is_named_whatever_the_encoding(write, pack, name):
    with pytest.raises(PermanentError, match=name):
        read(write(pack(CLEAN.encode())), encoding="latin-1", ragged="skip")


def test_a_file_with_no_header(write):
    rows = read(write("1;2\n3;4\n"), header=False, columns=["a", "b"])
    assert rows == [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}]


def test_an_index_column_may_have_no_name(write):
    assert read(write(",a\n0,x\n")) == [{"": "0", "a": "x"}]


def test_a_late_value_under_no_name_is_not_dropped_silently(write):
    path = write("a,b,\n" + "1,2,\n" * 100 + "3,4,5\n")
    with pytest.raises(PermanentError, match=r"line 102: .*does not name.*columns="):
        read(path)
    assert read(path, columns=["a", "b", "c"])[-1]["c"] == "5"


def test_spaces_in_cells_are_kept_unless_the_header_has_them_too(write):
    assert read(write("a,b\n1, 2 \n")) == [{"a": "1", "b": " 2 "}]
    assert read(write("a,b\n1, 2\n"), skip_spaces=True) == [{"a": "1", "b": "2"}]
    assert read(write("a, b\n1, 2\n"), skip_spaces=False) == [{"a": "1", "b": " 2"}]


def test_empty_rows_can_be_kept(write):
    assert read(write("a,b\n,\n\n"), keep_empty=True) == [{"a": "", "b": ""}]


def test_one_column(write):
    assert read(write('a\nx\n\n""\n"y,z"\n')) == [{"a": "x"}, {"a": ""}, {"a": "y,z"}]


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_blank_line_is_an_empty_row_of_one_column(write, end, size):
    cells = ["", "x", "", "", "y", ""]
    path = write(end.join(["a", *cells]) + end)
    assert [row["a"] for row in read(path, size, keep_empty=True)] == cells
    assert [row["a"] for row in read(path, size)] == ["x", "y"]


def test_the_rows_decide_between_two_delimiters_in_the_header(write):
    rows = read(write("item;price, net\ntea;1,5\njam;2\n"))
    assert rows == [{"item": "tea", "price, net": "1,5"}, {"item": "jam", "price, net": "2"}]


def test_two_delimiters_that_fit_equally_are_not_guessed_between(write):
    path = write("item;price, net\ntea;1,5\n")
    with pytest.raises(PermanentError, match=r"line 1: both .*delimiter="):
        read(path)
    assert read(path, delimiter=";") == [{"item": "tea", "price, net": "1,5"}]


@pytest.mark.parametrize("size", range(1, 30, 3))
def test_a_stray_quote_opens_no_cell(write, size):
    path = write('a,b\n5" nail,x\n2,"one\n3,two"\n6" nail,y\n')
    assert [row["b"] for row in read(path, size)] == ["x", "one\n3,two", "y"]


@pytest.mark.parametrize(
    ("row", "cause"), [('"Big,2', "never closed"), ('"Big" Al,2', "after its closing quote")]
)
def test_a_broken_quote_is_named_by_its_line(write, row, cause):
    path = write(f"a,b\nx,1\n{row}\ny,3\n")
    with pytest.raises(PermanentError, match=rf"line 3: .*{cause}.*quote=None"):
        read(path)
    assert [row["b"] for row in read(path, quote=None)] == ["1", "2", "3"]


@pytest.mark.parametrize("cell", ["x" * 1000, "x,y\n" * 250], ids=["one line", "many lines"])
def test_a_very_large_cell(write, cell):
    path = write(f'a,b\n1,"{cell * 300}"\n2,z\n')
    assert [row["b"] for row in read(path, 100)] == [cell * 300, "z"]
    with pytest.raises(PermanentError, match=r"line 2: .*max_row_size="):
        read(path, 100, max_row_size=10_000)


def test_a_crlf_across_two_blocks_is_one_line_end(write):
    cell = "x" * (256 * 1024 - len("a,b\r\n1,\r"))
    assert [chunk.line for chunk in csv_chunks(write(f"a,b\r\n1,{cell}\r\n2,y\r\n"), 1)] == [2, 3]


@pytest.mark.parametrize("content", ["", "\ufeff", "\n\n", "a,b", "a,b\n\n", gzip.compress(b"")])
def test_a_file_with_no_rows_has_no_chunks(write, content):
    assert list(csv_chunks(write(content))) == []


def test_chunks_of_a_plain_file_are_small_and_of_the_size_asked_for(write):
    chunks = list(csv_chunks(write("a,b\n" + "12,45\n" * 10_000), size=6000))
    assert [chunk.end - chunk.start for chunk in chunks] == [6000] * 10
    assert max(len(chunk.model_dump_json()) for chunk in chunks) < 600


def test_a_truncated_gzip_file_is_an_error(write):
    with pytest.raises(PermanentError, match="incomplete gzip"):
        read(write(gzip.compress(CLEAN.encode())[:-6]))


@pytest.mark.parametrize(
    "options",
    [
        {"size": 0},
        {"size": "8MB"},
        {"skip_lines": -1},
        {"encoding": "hex"},
        {"encoding": "utf-9"},
        {"delimiter": "::"},
        {"quote": ","},
        {"escape": '"'},
        {"escape": True},
        {"ragged": True},
        {"header": False},
        {"columns": ["a", "a", "b"]},
        {"columns": ["a"]},
    ],
    ids=str,
)
def test_a_wrong_option_is_named(write, options):
    with pytest.raises(PermanentError, match=f"{next(iter(options))}="):
        read(write(CLEAN), **options)
