"""The files in a run's folder, known without torch."""

CHECKPOINT = "checkpoint.pt"
LOG = "log.csv"
MODEL = "model.onnx"
LOCK = ".lock"
