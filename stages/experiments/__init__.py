"""The papers' experiments: running models on a release, probes, results and fine-tuning."""
