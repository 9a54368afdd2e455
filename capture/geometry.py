"""Which camera or rig took a picture: what the settings say, or else the device, or else a usual webcam."""

from ..calibration import Camera, Rig, load_calibration
from ..calibration.camera import same_shape
from ..config import EyelineError, Settings
from .reader import Picture


class Geometry:
    def __init__(self, settings: Settings, *, stereo: bool = False) -> None:
        self._camera, self._baseline_m = settings.camera, settings.stereo.baseline
        self._stereo = stereo
        self._loaded: dict[tuple[int, int], Camera | Rig] = {}
        if self._camera.calibration and self._camera.fov:
            raise EyelineError("give either --calibration or --fov, not both")
        if stereo and not self._camera.calibration and not (self._baseline_m and self._camera.fov):
            raise EyelineError(
                "stereo needs --calibration FILE, or for a parallel rig --baseline METRES and --fov DEGREES"
            )
        if self._baseline_m and not stereo:
            raise EyelineError("--baseline needs a second view: give --right SOURCE or --side-by-side")

    def __call__(self, picture: Picture) -> tuple[Camera, Rig | None]:
        """The (left) camera, and the rig if the picture has a right view."""
        size = picture.image.shape[1], picture.image.shape[0]
        if self._stereo and picture.depth is not None:
            raise EyelineError("a depth source is no view of a stereo rig: leave out --right and --side-by-side")
        if picture.rig and not self._camera.calibration and not self._camera.fov:
            return picture.rig.left, None if picture.right is None else picture.rig
        if self._camera.calibration:
            if size not in self._loaded:
                files, units = self._camera.calibration, self._camera.units
                self._loaded[size] = load_calibration(files, size, units, stereo=self._stereo or bool(picture.rig))
            known = self._loaded[size]
        else:
            known = (
                picture.camera if picture.camera and not self._camera.fov else Camera.from_fov(*size, self._camera.fov)
            )
        camera = known.left if isinstance(known, Rig) else known
        if picture.right is None:
            return camera, None
        if isinstance(known, Rig) and self._baseline_m:
            raise EyelineError(f"{self._camera.calibration[0]} holds the baseline already: leave out --baseline")
        if not isinstance(known, Rig):
            if picture.rig:
                raise EyelineError("a stereo session has its rig: leave out --fov, or give a rig's --calibration")
            if not self._baseline_m:
                file = self._camera.calibration[0]
                raise EyelineError(
                    f"{file} describes one camera: give a rig's file, or --baseline if the rig is parallel"
                )
            known = Rig.parallel(camera, self._baseline_m)
        height, width = picture.right.shape[:2]
        if not same_shape((width, height), (known.right.width, known.right.height)):
            raise EyelineError(
                f"the views differ in shape: the left is {size[0]}x{size[1]}, and the right {width}x{height}"
            )
        return camera, Rig(camera, known.right.scaled(width, height), known.rotation, known.translation)
