"""Taking turns, for best-response dynamics in memory and for live learning on Flower."""


class Turns:
    """Players take turns in order, round after round, until all in a row have stayed put."""

    def __init__(self, players: int) -> None:
        self.players = players
        self.player = 0
        """Whose turn it is."""
        self.round = 1
        self._unmoved_in_a_row = 0

    @property
    def all_are_content(self) -> bool:
        """Whether every player has had a turn, and stayed put, since the last move."""
        return self._unmoved_in_a_row >= self.players

    def end_turn(self, moved: bool) -> None:
        """Pass on to the next player."""
        self._unmoved_in_a_row = 0 if moved else self._unmoved_in_a_row + 1
        self.player += 1
        if self.player == self.players:
            self.player = 0
            self.round += 1
