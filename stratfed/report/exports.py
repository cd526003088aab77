"""A sweep's table for other tools: CSV, and Gambit's .nfg."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from stratfed.report.tables import inert
from stratfed.studies.sweep.analysis import SweptGame


def export_table(folder: Path, table: pa.Table, games: list[SweptGame]) -> None:
    """Write the exports that are not there yet."""
    if not (folder / "table.csv").exists():
        for place, field in enumerate(table.schema):
            if pa.types.is_string(field.type):
                texts = pa.array(map(inert, table[place].to_pylist()))
                table = table.set_column(place, field.name, texts)
        with _drafted(folder / "table.csv") as draft:
            csv.write_csv(table, draft)
    for number, swept in enumerate(games, 1):
        path = folder / ("game.nfg" if len(games) == 1 else f"game-{number}.nfg")
        if swept.is_game and not path.exists():
            with _drafted(path) as draft:
                _write_nfg(draft, swept)


def _write_nfg(path: Path, swept: SweptGame) -> None:
    """Payoffs are negated costs, and the first player's strategy changes fastest."""
    names = [
        [" ".join(map(str, swept.strategy(player, n).values())) for n in range(count)]
        for player, count in enumerate(swept.costs[0].shape)
    ]
    payoffs = np.column_stack([-cost.ravel(order="F") for cost in swept.costs])
    with path.open("w", encoding="utf-8") as file:
        file.write(f'NFG 1 R "stratfed" {_braced(swept.player_ids)}\n')
        file.write("{ " + " ".join(map(_braced, names)) + ' }\n""\n')
        np.savetxt(file, payoffs, fmt="%.15f")


def _braced(texts: list[str]) -> str:
    escaped = (text.replace("\\", "\\\\").replace('"', '\\"') for text in texts)
    return "{ " + " ".join(f'"{text}"' for text in escaped) + " }"


@contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}")
    yield draft
    draft.replace(path)
