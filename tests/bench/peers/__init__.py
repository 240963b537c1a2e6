"""The runners that onnxplan is compared with. A new one costs a module here and a row in PEERS."""

import hashlib
import sys
from pathlib import Path

from bench.catalog import CACHE
from bench.peers import mnn_peer, ncnn_peer, onnxruntime_peer, openvino_peer
from bench.peers.peer import Peer
from harness.commands import call

PEERS = [
    Peer("onnxruntime", onnxruntime_peer.load),
    Peer("openvino", openvino_peer.load),
    Peer("ncnn", ncnn_peer.load, ncnn_peer.convert),
    Peer("mnn", mnn_peer.load, mnn_peer.convert),
]


def install_peers() -> None:
    """Makes importable those that the tests' environment lacks."""
    pins = Path(__file__).with_name("requirements.txt")
    folder = CACHE / f"peers-{hashlib.sha256(pins.read_bytes()).hexdigest()[:12]}"
    if not (folder / "complete").exists():
        print(f"Installing the peers in {folder}", file=sys.stderr)
        call(sys.executable, "-m", "pip", "install", "--no-deps", "--upgrade", "--target", folder, "-r", pins)
        (folder / "complete").touch()
    sys.path.append(str(folder))
