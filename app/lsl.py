"""Scenes and episodes as Lab Streaming Layer streams."""

import json
import math
import socket
import time
from collections.abc import Mapping
from typing import Any

from ..capture import Source
from ..config import EyelineError
from ..pipeline import Scene
from ..pipeline.attention import target_names
from .messages import Message

CHANNELS = {"frame": "", "person": "", "x": "meters", "y": "meters", "z": "meters"}
CHANNELS |= {"yaw": "degrees", "pitch": "degrees", "uncertainty": "degrees", "target": ""}


class Outlets:
    """Two streams for each source. The library buffers for each listener on threads of its own."""

    def __init__(self, sources: Mapping[int, Source]) -> None:
        try:
            import pylsl
        except ImportError, RuntimeError:
            raise EyelineError("--lsl needs pylsl, with its library: pip install pylsl") from None
        self._clock, self._people, self._events = pylsl.local_clock, dict[int, Any](), dict[int, Any]()
        stems = [source.stem for source in sources.values()]
        for number, source in sources.items():
            name = f"Eyeline {source.stem}" + f" {number}" * (stems.count(source.stem) > 1)
            place = f"{socket.gethostname()} {number} {source.stem}"
            people = pylsl.StreamInfo(name, "MoCap", len(CHANNELS), 0, "double64", f"eyeline people {place}")
            people.set_channel_labels(list(CHANNELS))
            people.set_channel_units(list(CHANNELS.values()))
            events = pylsl.StreamInfo(f"{name} events", "Markers", 1, 0, "string", f"eyeline events {place}")
            self._people[number] = pylsl.StreamOutlet(people)
            self._events[number] = pylsl.StreamOutlet(events)

    def scene(self, head: Message, scene: Scene) -> None:
        names, at, outlet = target_names(scene.settings), self._time(scene.captured), self._people[head["source"]]
        for p in scene.people:
            target = p.target if isinstance(p.target, int) else -names.index(p.target)
            values = scene.number, p.id, *(p.position or (None,) * 3), p.yaw, p.pitch, p.uncertainty, target
            outlet.push_sample([math.nan if value is None else value for value in values], at)
        if not scene.people:
            outlet.push_sample([scene.number, 0, *[math.nan] * (len(CHANNELS) - 2)], at)

    def event(self, message: Message) -> None:
        self._events[message["source"]].push_sample([json.dumps(message)], self._time(message.get("captured")))

    def _time(self, captured: float | None) -> float:
        return self._clock() - (time.time() - captured if captured else 0)
