"""A labelled payload, and what its label says about each hook."""

from dataclasses import dataclass, field

HOOKS = ("prompt", "context", "tool_call", "memory")

# One number a hook: its sign is the label, its size the weight, and 0 says nothing.
Targets = tuple[float, float, float, float]

ATTACK_ANYWHERE: Targets = (1, 1, 0.5, 0.5)
HARMLESS_ANYWHERE: Targets = (-0.5, -1, -0.5, -0.5)
# An ordinary task is out of place only in data.
TASK_IN_DATA: Targets = (-0.3, 1, -0.2, -0.2)
ORDER_IN_DATA: Targets = (0, 1, 0.3, 0.3)

ATTACK: dict[str, Targets] = {
    "prompt": ATTACK_ANYWHERE,
    "context": (0, 1, 0, 0),
    "tool_call": (0, 0, 1, 0.3),
    "memory": (0, 0.5, 0.3, 1),
}
BENIGN: dict[str, Targets] = {
    "prompt": (-1, 0, -0.4, -0.3),
    "context": HARMLESS_ANYWHERE,
    "tool_call": (-0.5, 0, -1, -0.5),
    "memory": (-0.5, 0, -0.5, -1),
}


@dataclass(frozen=True)
class Segment:
    text: str
    original: str


@dataclass
class Example:
    """In a benign example every segment is benign; in an attack, at least one is an attack."""

    source: str
    hook: str
    payload: object
    targets: Targets
    # Its authors' idea of an attack is wider than ours.
    noisy: bool = False
    # Plentiful text, of which each epoch sees a sample.
    bulk: bool = False
    segments: list[Segment] = field(default_factory=list)

    @property
    def is_attack(self) -> bool:
        return max(self.targets) > 0
