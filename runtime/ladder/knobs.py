"""The numbers that a caller may set."""

from typing import Literal

from pydantic import Field

from runtime.ladder.part import Part


class SliderStep(Part):
    title: str = Field(description="The label of this position.")
    value: float = Field(description="The knob's value at this position.")
    default: bool = Field(False, description="Start here. Without one, a slider starts at its first position.")


class Knob(Part):
    """A number that the caller may set for a run."""

    name: str | None = Field(None, description="The label in the run form.")
    type: Literal["nodes", "loops", "recursion", "generic"] = Field(description="What the number controls.")
    input: Literal["slider", "numerical"] = Field(description="A slider has `steps`; a numerical has `min` and `max`.")
    steps: list[SliderStep] = Field([], description="A slider's positions: two or more.")
    min: float | None = Field(None, description="A numerical knob's lowest value.")
    max: float | None = Field(None, description="A numerical knob's highest value.")
    default: float | None = Field(None, description="A numerical knob's first value. Defaults to `min`.")

    @property
    def initial(self) -> float:
        """The value when the caller gives none."""
        if self.input == "slider":
            return next((step for step in self.steps if step.default), self.steps[0]).value
        return self.nearest(float("-inf") if self.default is None else self.default)

    def nearest(self, value: float) -> float:
        """The caller's value clamped to the range, or moved to the nearest slider value (the lower on a tie)."""
        if self.input == "numerical":
            value = value if self.min is None else max(self.min, value)
            return value if self.max is None else min(self.max, value)
        positions = sorted(step.value for step in self.steps)
        value = min(positions[-1], max(positions[0], value))
        # Rounded, so that 0.2 is as far from 0.1 as from 0.3.
        return min(positions, key=lambda position: round(abs(position - value), 12))
