"""How commands write files. `outputs.Outputs` is the way in."""
