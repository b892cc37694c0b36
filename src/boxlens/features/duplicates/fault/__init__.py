"""Whether a model or its post-processing causes the duplicates, from its raw candidates and a service's output."""
