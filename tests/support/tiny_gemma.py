"""A real Gemma3n, with its vision and audio towers, that is tiny and randomly initialised."""

_MEDIA = {
    "boi_token": "<start_of_image>",
    "eoi_token": "<end_of_image>",
    "image_token": "<image_soft_token>",
    "boa_token": "<start_of_audio>",
    "audio_token": "<audio_soft_token>",
    "eoa_token": "<end_of_audio>",
}
_TEMPLATE = (
    "<bos>{% for turn in messages %}{% for part in turn.content %}"
    "{{ part.text if part.type == 'text' else '<' ~ part.type ~ '_soft_token>' }}"
    "{% endfor %}<eos>{% endfor %}{{ '\\n' }}"
)
_IMAGE_TOKENS, _AUDIO_TOKENS = 4, 12


def _tokenizer():
    """One token for each byte. Those of images and audio come last, as Gemma3n expects."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import GemmaTokenizerFast

    bytes_ = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokens = ["<pad>", "<eos>", "<bos>", "<unk>", *bytes_, "<start_of_image>", "<start_of_audio>"]
    tokens += ["<end_of_image>", "<image_soft_token>", "<end_of_audio>", "<audio_soft_token>"]
    backend = Tokenizer(models.BPE({token: n for n, token in enumerate(tokens)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    return GemmaTokenizerFast(tokenizer_object=backend, extra_special_tokens=_MEDIA)


def build_gemma(folder):
    import torch
    import transformers

    tokenizer = _tokenizer()
    ids = {f"{name}_id": tokenizer.convert_tokens_to_ids(token) for name, token in _MEDIA.items()}
    config = transformers.Gemma3nConfig(
        text_config={
            "vocab_size": len(tokenizer),
            "vocab_size_per_layer_input": ids["eoi_token_id"],
            "hidden_size": 32,
            "hidden_size_per_layer_input": 8,
            "intermediate_size": 64,
            "num_hidden_layers": 4,
            "num_kv_shared_layers": 2,
            "layer_types": ["sliding_attention", "full_attention"] * 2,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "head_dim": 16,
            "laurel_rank": 4,
            "activation_sparsity_pattern": [0.0] * 4,
            "initializer_range": 0.1,
        },
        vision_config={
            "vocab_offset": ids["eoi_token_id"],
            "vocab_size": 2,
            "model_args": {"channel_multiplier": 0.01, "msfa_output_resolution": 2},
        },
        audio_config={
            "vocab_offset": ids["eoa_token_id"],
            "vocab_size": 2,
            "hidden_size": 16,
            "conf_num_attention_heads": 2,
            "conf_num_hidden_layers": 1,
            "sscp_conv_channel_size": [4, 4],
        },
        vision_soft_tokens_per_image=_IMAGE_TOKENS,
        audio_soft_tokens_per_image=_AUDIO_TOKENS,
        **ids,
    )
    torch.manual_seed(0)
    transformers.Gemma3nForConditionalGeneration(config).save_pretrained(folder)
    transformers.Gemma3nProcessor(
        transformers.Gemma3nAudioFeatureExtractor(),
        transformers.SiglipImageProcessorFast(size={"height": 64, "width": 64}),
        tokenizer,
        chat_template=_TEMPLATE,
        audio_seq_length=_AUDIO_TOKENS,
        image_seq_length=_IMAGE_TOKENS,
    ).save_pretrained(folder)
    return folder
