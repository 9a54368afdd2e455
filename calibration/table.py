"""The text of a calibration file as named values. OpenCV's own parser is not used: bad text can crash it."""

import configparser
import json
import math
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from ..config import EyelineError

LARGEST_FILE_BYTES, MOST_ITEMS, LARGEST_NUMBER = 1 << 20, 64, 1e9
MOST_INI_LINES = 2000
KITTI_LINE = re.compile(r"^[ \t]*(P2|P_rect_02|K_02):?([ \t]+[-+.\deE]{1,40}){9}", re.IGNORECASE | re.MULTILINE)
SECTION_LINE = re.compile(r"^[ \t]*\[[A-Za-z]\w*\][ \t]*$", re.MULTILINE)


class FileFault(EyelineError):
    """What is wrong with a file, for the caller to put after its name."""


class Table:
    """Values by name. Letter case and punctuation in names do not count; where several are asked, the first wins."""

    def __init__(self, pairs: Iterable[tuple[object, Any]]) -> None:
        self.pairs = [(name, value) for name, value in pairs if isinstance(name, str)]
        self._values: dict[str, list[tuple[str, Any]]] = {}
        for name, value in self.pairs:
            self._values.setdefault(_plain(name), []).append((name, value))

    def has(self, *names: str) -> bool:
        return bool(self._find(names))

    def table(self, *names: str) -> Table | None:
        found = [(name, value) for name, value in self._find(names) if isinstance(value, Table)]
        if len(found) > 1:
            raise FileFault(f"{found[0][0]} is given twice")
        return found[0][1] if found else None

    def word(self, *names: str) -> str | None:
        found = self._find(names)
        return _plain(found[0][1])[:40] if found and isinstance(found[0][1], str) else None

    def numbers(self, *names: str, counts: tuple[int, ...]) -> np.ndarray:
        """A number, list or matrix, flattened. It must be there, with one of those lengths."""
        found = self._find(names)
        if not found:
            raise FileFault(f"{names[0]} is missing")
        name, numbers = found[0][0], _numbers(*found[0])
        if any(_numbers(*other) != numbers for other in found[1:]):
            raise FileFault(f"{name} is given twice, with different values")
        if len(numbers) not in counts:
            raise FileFault(f"{name} holds {len(numbers)} numbers, not {' or '.join(map(str, counts))}")
        return np.array(numbers)

    def number(self, *names: str, default: float | None = None) -> float:
        return float(self.numbers(*names, counts=(1,))[0]) if default is None or self.has(*names) else default

    def _find(self, names: Iterable[str]) -> list[tuple[str, Any]]:
        return next((self._values[key] for key in map(_plain, names) if key in self._values), [])


def read_table(path: Path) -> Table:
    """YAML, JSON, XML, INI or KITTI's lines, told apart by content."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise FileFault("it is a folder, not a file" if path.is_dir() else "it is not an ordinary file")
        if size > LARGEST_FILE_BYTES:
            raise FileFault("it is over the limit of 1 MB for a calibration file")
        text = unicodedata.normalize("NFKC", path.read_text("utf-8-sig"))
    except OSError as error:
        raise FileFault(str(error.strerror)) from None
    except UnicodeDecodeError:
        raise FileFault("it is not UTF-8 text; save it as YAML, JSON or XML with that encoding") from None
    if not text.strip():
        raise FileFault("the file is empty")
    try:
        table = _parse(text)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FileFault(f"it is not valid YAML{line}: {error.problem}") from None
    except (yaml.YAMLError, configparser.Error, ElementTree.ParseError, ValueError, OverflowError) as error:
        raise FileFault(f"it is damaged: {' '.join(str(error).split())[:160]}") from None
    except RecursionError:
        raise FileFault("its values are nested too deeply") from None
    return table if isinstance(table, Table) else Table([])


class _Yaml(yaml.BaseLoader):
    """Makes strings, lists and tables alone, whatever the tags ask for."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        return Table(self.construct_pairs(node, deep))


def _parse(text: str) -> object:
    text = re.sub(r"(?m)^[ \t]*//.*", "", text)  # OpenCV writes such comments into JSON.
    start = text.lstrip()
    if start.startswith("<"):
        if "<!DOCTYPE" in text:
            raise FileFault("it is XML with a DOCTYPE, which no calibration file has")
        return _element(ElementTree.fromstring(start))
    if start.startswith("{"):
        return json.loads(text, object_pairs_hook=Table, parse_float=str, parse_int=str, parse_constant=str)
    if KITTI_LINE.search(text):
        lines = (line.replace(":", " ", 1).split() for line in text.splitlines())
        return Table((words[0], words[1:]) for words in lines if words)
    if SECTION_LINE.search(text):
        if text.count("\n") > MOST_INI_LINES:  # The parser takes quadratic time over bad lines.
            raise FileFault(f"it has over {MOST_INI_LINES} lines, too many for a ZED's file")
        ini = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"), default_section="")
        ini.read_string("\n".join(" ".join(line.split()) for line in text.splitlines()), "the file")
        return Table((name, Table(ini[name].items())) for name in ini.sections())
    text = re.sub(r"(?<=\S)[ \t]+", " ", text)
    # OpenCV's first line is not YAML, and it starts a new document for what it appends.
    return yaml.load(re.sub(r"(?im)^(%YAML.*|---|\.\.\.)[ \t]*$", "", text), _Yaml)


def _element(element: ElementTree.Element) -> object:
    children = [(child.tag, _element(child)) for child in element]
    if children and all(name == "_" for name, _ in children):
        return [value for _, value in children]
    return Table(children) if children else (element.text or "").strip()


def _numbers(name: str, value: object) -> list[float]:
    numbers: list[float] = []
    waiting = [value]
    for _ in range(MOST_ITEMS):  # YAML's aliases can make a small file hold a vast list.
        if not waiting:
            return numbers
        item = waiting.pop()
        if isinstance(item, Table) and (data := item._find(["data"])):
            waiting.append(data[0][1])
        elif isinstance(item, list):
            waiting += reversed(item)
        elif isinstance(item, str):
            numbers += (_number(name, word) for word in item.split())
        elif item is not None:
            raise FileFault(f"{name} is not a number, a list of numbers or a matrix")
    raise FileFault(f"{name} holds too many numbers")


def _number(name: str, word: str) -> float:
    try:
        number = float(word.strip("\"'"))
    except ValueError:
        number = math.nan
    if not abs(number) <= LARGEST_NUMBER:
        hint = "; write decimals with a point" if "," in word else ""
        raise FileFault(f"{name} holds {word[:30]!r}, which is not a usable number{hint}")
    return number


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
