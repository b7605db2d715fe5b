"""Step away from a coding agent, and steer it by email."""

__version__ = "0.2.0"
