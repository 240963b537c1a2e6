"""What a plan costs beside its warm speed: start-up, memory, compile time and library size."""
