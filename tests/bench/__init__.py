"""The benchmark against other runners, and the real models that it and the slow tests use."""
