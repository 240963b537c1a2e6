"""Cycles on Arm cores, modelled without the cores."""
