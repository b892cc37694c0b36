"""Running a detector on photos. `process` is the way in; the model itself only ever runs in `worker`."""
