"""The usual way to find a turned part with OpenCV: matchTemplate over angles, on a pyramid.

The coarsest level is correlated with the template at every angle, a pixel and a half apart at its
corners. Each peak then goes down the levels, trying three angles in a small window on each. The
turned templates of the coarsest level are made beforehand, as irregpu's template is prepared.
"""

import math
from typing import Any, NamedTuple

# With these it finds the three clips, and the tray's 15 whole parts.
COARSE_CORRELATION = 0.6
FINE_CORRELATION = 0.7
WINDOW_REACH = 3


class Pose(NamedTuple):
    score: float
    x: float
    y: float
    degrees: float


class PyramidMatcher:
    def __init__(self, cv2: Any, template: Any, halvings: int) -> None:
        self.cv2 = cv2
        self.halvings = halvings
        self.templates = self.pyramid(template)
        height, width = self.templates[-1].shape
        self.apart = min(width, height) / 2
        count = 4 * math.ceil(math.pi * math.hypot(width, height) / 6)
        self.step = 360 / count
        self.turned = [self.turn(self.templates[-1], i * self.step) for i in range(count)]

    def pyramid(self, picture: Any) -> list[Any]:
        levels = [picture]
        for _ in range(self.halvings):
            levels.append(self.cv2.pyrDown(levels[-1]))
        return levels

    def window(self, picture: Any, pose: Pose, width: int, height: int) -> Any:
        """The part of a picture around a pose, turned upright."""
        matrix = self.cv2.getRotationMatrix2D((pose.x, pose.y), pose.degrees, 1)
        matrix[:, 2] += ((width - 1) / 2 - pose.x, (height - 1) / 2 - pose.y)
        return self.cv2.warpAffine(
            picture, matrix, (width, height), borderMode=self.cv2.BORDER_REPLICATE
        )

    def turn(self, template: Any, degrees: float) -> Any:
        """Cut to a box that the turned template mostly fills, since a mask is far slower."""
        height, width = template.shape
        along = math.cos(math.radians(degrees)) ** 2
        size = (width * along + height * (1 - along), height * along + width * (1 - along))
        middle = Pose(0, (width - 1) / 2, (height - 1) / 2, -degrees)
        return self.window(template, middle, *map(round, size))

    def peaks(self, scene: Any) -> list[Pose]:
        found = []
        for number, template in enumerate(self.turned):
            scores = self.cv2.matchTemplate(scene, template, self.cv2.TM_CCOEFF_NORMED)
            is_peak = (scores > COARSE_CORRELATION) & (scores == self.cv2.dilate(scores, None))
            down, right = ((side - 1) / 2 for side in template.shape)
            for y, x in zip(*is_peak.nonzero(), strict=True):
                found.append(Pose(scores[y, x], x + right, y + down, number * self.step))
        distinct: list[Pose] = []
        for pose in sorted(found, reverse=True):
            if all(math.dist(pose[1:3], other[1:3]) > self.apart for other in distinct):
                distinct.append(pose)
        return distinct

    def refine(self, scene: Any, template: Any, pose: Pose) -> Pose:
        height, width = (side + 2 * WINDOW_REACH for side in template.shape)
        window = self.window(scene, pose, width, height)
        scores = self.cv2.matchTemplate(window, template, self.cv2.TM_CCOEFF_NORMED)
        _, score, _, (x, y) = self.cv2.minMaxLoc(scores)
        radians = math.radians(pose.degrees)
        shift = complex(x - WINDOW_REACH, y - WINDOW_REACH)
        shift *= complex(math.cos(radians), math.sin(radians))
        return Pose(score, pose.x + shift.real, pose.y + shift.imag, pose.degrees % 360)

    def find(self, picture: Any) -> list[Pose]:
        scenes = self.pyramid(picture)
        poses = self.peaks(scenes[-1])
        for level in reversed(range(self.halvings)):
            step = self.step / 2 ** (self.halvings - level)
            poses = [
                max(
                    self.refine(
                        scenes[level], self.templates[level], Pose(0, 2 * x, 2 * y, degrees + turn)
                    )
                    for turn in (-step, 0, step)
                )
                for _, x, y, degrees in poses
            ]
            poses = [pose for pose in poses if pose.score > FINE_CORRELATION]
        return poses
