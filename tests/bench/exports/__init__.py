"""Recipes that download or export real models, and store each as a case with onnxruntime's outputs."""
