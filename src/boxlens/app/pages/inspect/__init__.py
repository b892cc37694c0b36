"""The live viewer: a browser component that looks verdicts up while a slider is dragged."""
