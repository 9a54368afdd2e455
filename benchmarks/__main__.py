"""Print Eyeline's accuracy and speed."""

import argparse
from pathlib import Path

from . import (
    ablation,
    annotation,
    calibration,
    contours,
    cut,
    moments,
    peers,
    pose,
    positions,
    scale,
    sessions,
    speed,
    stills,
    suit,
    turns,
    videos,
)

PARTS = {
    "masks": stills.masks,
    "heads": stills.heads,
    "yaw": stills.yaw,
    "foreground": videos.foreground,
    "tracking": videos.tracking,
    "attention": positions.attention,
    "positions": positions.real,
    "calibration": calibration.report,
    "cues-stills": ablation.stills,
    "cues-video": ablation.video,
    "grabcut": ablation.grabcut,
    "pose": pose.report,
    "contours": contours.report,
    "moments": moments.report,
    "annotation": annotation.report,
    "trim": annotation.as_a_cue,
    "suit": suit.report,
    "suit-harder": suit.harder,
    "turns": turns.report,
    "cut": cut.report,
    "speed": speed.report,
    "sensors": speed.sensors,
    "peers": peers.whole,
    "parts": peers.parts,
    "scale": scale.report,
    "sessions": sessions.sessions,
    "memory": scale.memory,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds eval/")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}; all by default")
args = parser.parse_args()
if unknown := set(args.parts) - PARTS.keys():
    parser.error(f"there is no part {min(unknown)}")
if not (args.data / "eval").is_dir():
    parser.error(f"{args.data} holds no eval/")
for part in args.parts or PARTS:
    PARTS[part](args.data)
