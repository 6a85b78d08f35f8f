"""Guards for agent frameworks. Each module imports its own framework, and this one imports none."""

from .guard import Guard, GuardOptions, RejectedError

__all__ = ["Guard", "GuardOptions", "RejectedError"]
