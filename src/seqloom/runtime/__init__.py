"""Running a saved model with NumPy and ONNX Runtime. Nothing here needs PyTorch."""
