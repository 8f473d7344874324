from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from fanfold.core.equality import same


@dataclass
class Record:
    value: object


class Model(BaseModel):
    value: object


WRAPPERS = [
    lambda value: value,
    lambda value: {"a": [1, {"b": value}]},
    lambda value: ("a", value),
    lambda value: {value, "a"},
    lambda value: Record([value]),
    lambda value: Model(value=Record(value)),
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_only_a_value_of_the_same_type_is_the_same(wrap):
    values = [0, False, 0.0, 1, True, 1.0, "1", None]
    for one in values:
        assert [each is one for each in values] == [same(wrap(one), wrap(each)) for each in values]


def test_the_order_of_a_mapping_is_no_change():
    assert same({"a": 1, "b": True}, {"b": True, "a": 1})
