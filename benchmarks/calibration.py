"""Stereo calibration from real photographs, against the figures published with them."""

from pathlib import Path

from eyeline.app.calibrate_files import list_takes
from eyeline.calibration import Camera, Rig, load_calibration
from eyeline.calibration.result import Result
from eyeline.calibration.views import Collector
from eyeline.capture import read_image

SETS = (  # The folders, a square's side in metres, and the published calibration in the first folder.
    (["usb-stereo-chessboard"], 0.02, "stereo_cam.yml"),
    (["usb-stereo-chessboard", "usb-stereo-chessboard/mismatched"], 0.02, "stereo_cam.yml"),
    (["opencv-chessboard"], 0.025, "left_intrinsics.yml"),
)


def report(data: Path) -> None:
    for names, square_m, reference in SETS:
        folders, collector = [data / "eval/calibration" / name for name in names], Collector(2)
        for take in list_takes(list(map(str, folders)), None, cameras=2, side_by_side=False):
            collector.add_photo(Path(take.source).name, [read_image(take.source), read_image(str(take.right))])
        result = Result(collector.views, square_m)
        left = result.fit.cameras[0]
        published = load_calibration([folders[0] / reference], (left.width, left.height))
        print(
            f"calibration, {' with '.join(folder.name for folder in folders)}: {_figures(result.known)} "
            f"(published: {_figures(published)}); error {result.error_px:.3f} px, {len(result.fit.views)} pairs, "
            f"{len(result.dropped)} dropped, {'refused' if result.problems else 'accepted'}"
        )


def _figures(known: Camera | Rig) -> str:
    if isinstance(known, Rig):
        return f"baseline {1000 * known.baseline_m:.2f} mm, {_figures(known.left)}"
    return f"left fx {known.fx:.1f}"
