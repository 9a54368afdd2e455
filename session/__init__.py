"""Sessions: what Eyeline measured in one source, stored in a folder; their edits and their exports."""

from .agreement import agree
from .export import FORMATS, export
from .reading import Moment, Session
from .writing import SessionWriter

__all__ = ["FORMATS", "Moment", "Session", "SessionWriter", "agree", "export"]
