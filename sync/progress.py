class Progress:
    """Is told how a job advances. This one tells nobody."""

    def begin(self, stage: str, total: int | None = None) -> None:
        pass

    def advance(self, steps: int = 1) -> None:
        pass
