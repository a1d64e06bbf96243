class Refusal(Exception):
    """Something that was asked cannot be done. The message is for the user and names the cause.

    Commands print it without a traceback, pages show it, and the API answers 400 with it.
    """

    def __init__(self, cause: str, *, terminal: str = "") -> None:
        """`terminal` is an extra sentence about command-line options, which pages and the API leave out."""
        super().__init__(cause)
        self.terminal = terminal
