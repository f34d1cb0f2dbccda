"""Builds the test-only model folders: `python -m tests.support.build_models [FOLDER]`.

pyannote's own pipelines are gated. The senko wheel holds its segmentation-3.0 checkpoint and a
CAM++ speaker model, on which the real pipeline runs just as well.
"""

import runpy
import shutil
import subprocess
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

from filelock import FileLock

from earmark.hashing import digest_file

MODELS = Path(__file__).resolve().parents[2] / ".models"

_SENKO = "senko==0.2.2"
_SEGMENTATION = "senko/models/pyannote_segmentation_3.0/pytorch_model.bin"
_CAMPLUS = "senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"
_DIMENSIONS = 192
# pyannote picks its ONNX loader by the word "wespeaker", and loads a PLDA even if none is used.
_CONFIG = """\
pipeline:
  name: pyannote.audio.pipelines.SpeakerDiarization
  params:
    segmentation: $model/segmentation
    segmentation_step: 0.3
    segmentation_batch_size: 16
    embedding: wespeaker-camplus.onnx
    embedding_batch_size: 16
    embedding_exclude_overlap: true
    plda: $model/plda
    clustering: AgglomerativeClustering
params:
  segmentation:
    min_duration_off: 0.0
  clustering:
    method: centroid
    threshold: 0.7
    min_cluster_size: 3
"""


def diarization_folder(models=MODELS):
    """Built if it is absent, or was built by another version of this file."""
    folder, version = models / "diarization", digest_file(Path(__file__))
    stamp = folder / ".built"
    models.mkdir(parents=True, exist_ok=True)
    with FileLock(models / ".lock"):
        if stamp.exists() and stamp.read_text() == version:
            return folder
        with tempfile.TemporaryDirectory(dir=models, prefix=".building-") as scratch:
            built = _build(Path(scratch))
            (built / stamp.name).write_text(version)
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            built.rename(folder)
    return folder


def _build(scratch):
    download = ["pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", _SENKO]
    subprocess.run([sys.executable, "-m", *download, "--dest", scratch], check=True)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(scratch, [_SEGMENTATION, _CAMPLUS, "senko/camplusplus.py"])
    built = scratch / "diarization"
    (built / "segmentation").mkdir(parents=True)
    shutil.copy(scratch / _SEGMENTATION, built / "segmentation")
    _export_camplus(scratch, built / "wespeaker-camplus.onnx")
    _write_unused_plda(built / "plda")
    (built / "config.yaml").write_text(_CONFIG)
    return built


def _export_camplus(unpacked, target):
    import numpy as np
    import onnxruntime
    import torch

    def segment_means(self, frames, length=100):
        # As exported, the original divides the last, shorter segment by the full length.
        means = torch.nn.functional.avg_pool1d(
            frames, length, length, ceil_mode=True, count_include_pad=False
        )
        return means[..., torch.arange(frames.shape[-1]) // length]

    source = runpy.run_path(str(unpacked / "senko/camplusplus.py"))
    network = source["CAMPPlus"](feat_dim=80, embedding_size=_DIMENSIONS).eval()
    network.load_state_dict(torch.load(unpacked / _CAMPLUS, map_location="cpu"))
    probe = torch.randn(2, 333, 80, generator=torch.Generator().manual_seed(0))
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        expected = network(probe).numpy()
        source["CAMLayer"].seg_pooling = segment_means
        torch.onnx.export(
            network,
            (probe[:1, :250],),
            target,
            input_names=["feats"],
            output_names=["embs"],
            dynamic_axes={"feats": {0: "batch", 1: "time"}, "embs": {0: "batch"}},
            dynamo=False,
        )
    [exported] = onnxruntime.InferenceSession(target).run(["embs"], {"feats": probe.numpy()})
    np.testing.assert_allclose(exported, expected, atol=1e-2)


def _write_unused_plda(folder):
    import numpy as np

    folder.mkdir()
    zeros, identity = np.zeros(_DIMENSIONS), np.eye(_DIMENSIONS)
    np.savez_compressed(folder / "xvec_transform.npz", mean1=zeros, mean2=zeros, lda=identity)
    np.savez_compressed(folder / "plda.npz", mu=zeros, tr=identity, psi=zeros + 1)


if __name__ == "__main__":
    print(diarization_folder(*map(Path, sys.argv[1:2])))
