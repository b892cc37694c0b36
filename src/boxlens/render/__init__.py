"""Pictures, charts and sentences, all made from an evaluation."""
