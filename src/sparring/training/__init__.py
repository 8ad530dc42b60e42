"""The training loop, the run folder, metrics and diagnoses."""
