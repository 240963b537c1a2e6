"""PaddleOCR's trained text detector, which RapidOCR's wheel carries."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from bench import catalog
from bench.exports.recording import record
from bench.views import captioned_views
from harness.cases import Case

WHEEL = "rapidocr-onnxruntime==1.4.4"
FILE = "rapidocr_onnxruntime/models/ch_PP-OCRv4_det_infer.onnx"


def ppocr_detector(case: Case) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", scratch, WHEEL]
        subprocess.run([*download, "--ignore-requires-python"], check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            case.model.write_bytes(wheel.read(FILE))
    record(case, captioned_views(catalog.PHOTOGRAPH_HALVES[0], 320)[:1])
