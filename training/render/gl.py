"""Draws meshes with OpenGL through EGL, which needs no display and runs on Mesa's software rasteriser."""

from dataclasses import dataclass
from typing import Any

import cv2
import moderngl
import numpy as np
from numpy.typing import ArrayLike

from .figure import Mesh

VERTEX = """#version 330
uniform mat4 view, sun_view;
in vec3 position, normal; in vec2 uv; in vec4 paint;
out vec3 at, facing; out vec2 texel; out vec4 coat, from_sun;
void main() {
    at = position; facing = normal; texel = uv; coat = paint;
    from_sun = sun_view * vec4(position, 1); gl_Position = view * vec4(position, 1);
}"""
SHADED = """#version 330
uniform sampler2D image; uniform sampler2DShadow shade;
uniform vec3 eye, sun, sun_colour, sky, ground; uniform float shadows, gloss, typical;
in vec3 at, facing; in vec2 texel; in vec4 coat, from_sun; out vec4 colour;
void main() {
    vec4 base = texture(image, texel);
    if (base.a < 0.35) discard;
    float grain = clamp(0.65 + 0.35 * dot(base.rgb, vec3(0.333)) / typical, 0.5, 1.25);
    vec3 albedo = mix(base.rgb, coat.rgb * grain, coat.a), to_eye = normalize(eye - at), n = normalize(facing);
    if (dot(n, to_eye) < -0.15) n = -n;
    float lit = shadows > 0 ? texture(shade, from_sun.xyz * 0.5 + vec3(0.5, 0.5, 0.497)) : 1.0;
    float shine = max(dot(n, normalize(sun + to_eye)), 0); shine *= shine; shine *= shine; shine *= shine;
    vec3 light = mix(ground, sky, n.y * 0.5 + 0.5) + sun_colour * lit * max(dot(n, sun), 0);
    colour = vec4(sqrt(albedo * albedo * light + gloss * shine * shine * lit * sun_colour).bgr, 1);
}"""
NUMBERED = """#version 330
uniform sampler2D image; uniform float number; in vec2 texel; out vec4 colour;
void main() { if (texture(image, texel).a < 0.35) discard; colour = vec4(number / 255, 0, 0, 1); }"""
SHADOW_SIDE = 1024


@dataclass(frozen=True)
class View:
    """A pinhole camera. The rows of `axes` are its right, down and forward directions in the world."""

    eye: np.ndarray
    axes: np.ndarray
    focal: float
    size: tuple[int, int]

    @classmethod
    def looking(cls, eye: ArrayLike, at: ArrayLike, focal: float, size: tuple[int, int]) -> View:
        forward = np.subtract(at, eye) / np.linalg.norm(np.subtract(at, eye))
        right = np.cross(forward, [0, 1, 0])
        right /= np.linalg.norm(right)
        return cls(np.asarray(eye, float), np.array([right, np.cross(forward, right), forward]), focal, size)

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points - self.eye) @ self.axes.T)

    def box(self, points: np.ndarray) -> np.ndarray:
        """The x, y, width and height in the image that enclose the points."""
        local = self.to_camera(points)
        pixels = self.focal * local[:, :2] / np.maximum(local[:, 2:], 0.05) + np.divide(self.size, 2)
        return np.concatenate([pixels.min(axis=0), np.ptp(pixels, axis=0)])

    def angles(self, centre: np.ndarray, direction: np.ndarray) -> tuple[float, float]:
        """Yaw and pitch of a head, as seen along the ray to it."""
        ray, pointing = self.to_camera(centre), self.axes @ direction
        ray /= np.linalg.norm(ray)
        right = np.cross([0, 1, 0], ray)
        right /= np.linalg.norm(right)
        yaw, pitch = np.arctan2(pointing @ right, -pointing @ ray), np.arcsin(pointing @ np.cross(right, ray))
        return float(np.degrees(yaw)), float(np.degrees(pitch))

    def matrix(self) -> np.ndarray:
        near, far = 0.1, 60.0
        lens = np.diag([2 * self.focal / self.size[0], 2 * self.focal / self.size[1], (far + near) / (far - near), 0])
        lens[2, 3], lens[3, 2] = -2 * far * near / (far - near), 1
        return np.asarray(lens @ np.vstack([np.column_stack([self.axes, -self.axes @ self.eye]), [0, 0, 0, 1]]))


@dataclass(frozen=True)
class Light:
    """Sky and ground ambience and one sun, in linear RGB. Shadows fall within `reach_m` of `focus`, if that is set."""

    sun: np.ndarray
    sun_colour: np.ndarray
    sky: np.ndarray
    ground: np.ndarray
    gloss: float = 0.03
    focus: np.ndarray | None = None
    reach_m: float = 6.0

    @classmethod
    def random(cls, rng: np.random.Generator, focus: np.ndarray | None = None, reach_m: float = 6.0) -> Light:
        sun = np.array([rng.normal(), rng.uniform(0.1, 1.6), rng.normal()])
        tint = np.exp(rng.normal(0, 0.12) * np.array([1, 0, -1]))
        sky = rng.uniform(0.2, 0.95) * np.exp(rng.normal(0, 0.05, 3))
        colours = (rng.uniform(0.1, 1.3) * tint, sky, sky * rng.uniform(0.2, 0.9))
        return cls(sun / np.linalg.norm(sun), *colours, rng.uniform(0, 0.12), focus, reach_m)

    def matrix(self) -> np.ndarray:
        focus = np.zeros(3) if self.focus is None else self.focus
        axes = View.looking(focus + self.sun, focus, 1, (1, 1)).axes / self.reach_m
        return np.vstack([np.column_stack([axes, -axes @ focus]), [0, 0, 0, 1]])


class Renderer:
    """Holds the context. `load` takes a scene's meshes; `picture` and `numbers` then draw it from any view."""

    def __init__(self) -> None:
        self._gl: Any = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
        self._gl.gc_mode = "auto"
        self._gl.enable(moderngl.DEPTH_TEST)
        self._shaded = self._gl.program(vertex_shader=VERTEX, fragment_shader=SHADED)
        self._numbered = self._gl.program(vertex_shader=VERTEX, fragment_shader=NUMBERED)
        self._shade = self._gl.depth_texture((SHADOW_SIDE, SHADOW_SIDE))
        self._shade.repeat_x = self._shade.repeat_y = False
        self._shade_target = self._gl.framebuffer(depth_attachment=self._shade)
        self._targets: dict[tuple[int, int], Any] = {}
        self._textures: dict[int, tuple[np.ndarray, Any, float]] = {}
        self._draws: list[tuple[int, Any, Any, Any, float]] = []

    def load(self, meshes: list[tuple[int, Mesh]]) -> None:
        """Each mesh comes with a person's number, 0 for furniture, or -1 for walls, which cast no shadow."""
        if len(self._textures) > 400:
            self._textures.clear()
        self._draws = []
        for number, mesh in meshes:
            vertices = self._gl.buffer(np.hstack([mesh.vertices, mesh.normals, mesh.uv, mesh.paint], dtype="f4"))
            for part in mesh.parts:
                if len(part.triangles):
                    indices = self._gl.buffer(np.ascontiguousarray(part.triangles, "i4"))
                    self._draws.append((number, vertices, indices, *self._texture(part.texture)))

    def picture(self, view: View, light: Light) -> np.ndarray:
        """BGRA with premultiplied alpha, drawn at twice the size and averaged down."""
        if light.focus is not None:
            self._draw(self._numbered, self._shade_target, light.matrix(), lowest=0)
        self._shade.use(1)
        values = {name: tuple(getattr(light, name)) for name in ("sun", "sun_colour", "sky", "ground")}
        extra = {"eye": tuple(view.eye), "shade": 1, "shadows": light.focus is not None, "gloss": light.gloss}
        for name, value in (values | extra).items():
            self._shaded[name].value = value
        self._shaded["sun_view"].write(light.matrix().T.astype("f4").tobytes())
        large = self._read(self._shaded, view, (2 * view.size[0], 2 * view.size[1]))
        return cv2.resize(large, view.size, interpolation=cv2.INTER_AREA)

    def numbers(self, view: View) -> np.ndarray:
        """The person's number at each pixel, 0 elsewhere."""
        return self._read(self._numbered, view, view.size)[..., 0].copy()

    def _texture(self, image: np.ndarray) -> tuple[Any, float]:
        if id(image) not in self._textures:
            texture = self._gl.texture(image.shape[1::-1], 4, np.ascontiguousarray(image))
            texture.build_mipmaps()
            texture.filter = (moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR)
            typical = np.average(image[::8, ::8, :3].mean(axis=2), weights=image[::8, ::8, 3] + 0.01) / 255
            self._textures[id(image)] = (image, texture, max(typical, 0.05))
        return self._textures[id(image)][1:]

    def _read(self, program: Any, view: View, size: tuple[int, int]) -> np.ndarray:
        if size not in self._targets:
            self._targets[size] = self._gl.simple_framebuffer(size)
        self._draw(program, self._targets[size], view.matrix(), lowest=-1)
        return np.frombuffer(self._targets[size].read(components=4), np.uint8).reshape(size[1], size[0], 4)

    def _draw(self, program: Any, target: Any, matrix: np.ndarray, lowest: int) -> None:
        target.use()
        target.clear(0, 0, 0, 0)
        program["view"].write(matrix.T.astype("f4").tobytes())
        shaded = program is self._shaded
        layout = ("3f 3f 2f 4f", "position", "normal", "uv", "paint") if shaded else ("3f 12x 2f 16x", "position", "uv")
        for number, vertices, indices, texture, typical in self._draws:
            if number >= lowest:
                texture.use(0)
                program["typical" if shaded else "number"].value = typical if shaded else max(number, 0)
                self._gl.vertex_array(program, [(vertices, *layout)], indices).render()
