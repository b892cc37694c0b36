"""The inputs and outputs of ONNX exports, one module a family."""
