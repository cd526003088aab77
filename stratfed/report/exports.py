"""A sweep's table for other tools: CSV, and Gambit's .nfg."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from stratfed.atomic import drafted
from stratfed.studies.sweep.analysis import SweptGame
from stratfed.text import inert

PAYOFF_FORMAT = "%.15f"
"""Plain decimals, to about a double's precision."""


def export_table(folder: Path, table: pa.Table, games: list[SweptGame]) -> None:
    """Write the exports that are not there yet."""
    csv_path = folder / "table.csv"
    if not csv_path.exists():
        with drafted(csv_path) as draft:
            csv.write_csv(_with_inert_text(table), draft)
    for number, swept in enumerate(games, start=1):
        name = "game.nfg" if len(games) == 1 else f"game-{number}.nfg"
        if swept.is_game and not (folder / name).exists():
            with drafted(folder / name) as draft:
                _write_nfg(draft, swept)


def _with_inert_text(table: pa.Table) -> pa.Table:
    for place, field in enumerate(table.schema):
        if pa.types.is_string(field.type):
            texts = pa.array(map(inert, table[place].to_pylist()))
            table = table.set_column(place, field.name, texts)
    return table


def _write_nfg(path: Path, swept: SweptGame) -> None:
    """Payoffs are negated costs, and the first player's strategy changes fastest."""
    strategies = [_braced(_strategy_names(swept, player)) for player in range(len(swept.players))]
    payoffs = np.column_stack([-cost.ravel(order="F") for cost in swept.costs])
    with path.open("w", encoding="utf-8") as file:
        file.write(f'NFG 1 R "stratfed" {_braced(swept.player_ids)}\n')
        file.write("{ " + " ".join(strategies) + " }\n")
        file.write('""\n')  # the game's comment
        np.savetxt(file, payoffs, fmt=PAYOFF_FORMAT)


def _strategy_names(swept: SweptGame, player: int) -> list[str]:
    """Each strategy is named by its values on the player's axes."""
    names = []
    for number in range(swept.costs[player].shape[player]):
        values = swept.strategy(player, number).values()
        names.append(" ".join(map(str, values)))
    return names


def _braced(texts: list[str]) -> str:
    escaped = (text.replace("\\", "\\\\").replace('"', '\\"') for text in texts)
    return "{ " + " ".join(f'"{text}"' for text in escaped) + " }"
