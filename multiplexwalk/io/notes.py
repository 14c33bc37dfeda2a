"""The account that a reader gives of what it read, chose and left out."""

from dataclasses import dataclass, field

from multiplexwalk.errors import warn


@dataclass
class Notes:
    """Sentences about `subject`, a file or a layer. Several subjects may share one `lines`."""

    subject: str
    lines: list[str] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        """Record a routine fact."""
        self.lines.append(f"{self.subject}: {sentence}")

    def flag(self, sentence: str) -> None:
        """Record a loss or a choice that the user should check, and warn of it."""
        self.say(sentence)
        warn(self.lines[-1])

    def on(self, subject: str) -> "Notes":
        return Notes(subject, self.lines)
