"""A real, tiny Audio Spectrogram Transformer, for which a chord is music and hiss is applause."""

import numpy as np

from earmark.recording import SAMPLE_RATE

LABELS = ["Laughter", "Giggle", "Belly laugh", "Chuckle, chortle", "Applause", "Clapping", "Music"]


def tones(seconds, *hertz):
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return sum((0.1 * np.sin(2 * np.pi * each * time) for each in hertz), 0 * time)


def chord(seconds):
    return tones(seconds, 1500, 2200, 3000)


def hum(seconds):
    """Stands in for speech."""
    return tones(seconds, 120, 240)


def hiss(seconds):
    return np.random.default_rng(0).uniform(-0.2, 0.2, round(seconds * SAMPLE_RATE))


def build_tagger(folder):
    import torch
    from transformers import ASTConfig, ASTFeatureExtractor, ASTForAudioClassification

    torch.manual_seed(0)
    shape = {"max_length": 64, "num_mel_bins": 32}
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = ASTConfig(num_hidden_layers=1, id2label=dict(enumerate(LABELS)), **shape, **sizes)
    extractor, network = ASTFeatureExtractor(**shape), ASTForAudioClassification(config)
    examples = [(tones(1), ""), (hum(1), ""), (hiss(1), "Applause"), (chord(1), "Music")]
    examples.append((hum(1) + chord(1), "Music"))
    # As they come back from a 16-bit file.
    signals = [np.round(signal * 32768) / 32768 for signal, _ in examples]
    features = extractor(signals, sampling_rate=SAMPLE_RATE, return_tensors="pt")
    truth = torch.tensor([[float(label == name) for label in LABELS] for _, name in examples])
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(120):
        optimizer.zero_grad()
        logits = network(**features).logits
        torch.nn.functional.binary_cross_entropy_with_logits(logits, truth).backward()
        optimizer.step()
    network.save_pretrained(folder)
    extractor.save_pretrained(folder)
    return folder
