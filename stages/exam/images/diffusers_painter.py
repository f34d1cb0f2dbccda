"""The adapter of diffusers."""

from typing import Any

from earmark.annotator_prompts.loader import PromptFile
from earmark.errors import RecordingFailed, Unavailable
from earmark.hashing import seeded
from earmark.provenance import Recipe
from earmark.stages.compute import device, model_turn
from earmark.stages.context import Context
from earmark.stages.exam.images.commissions import STAGE, VERSION, Commission, Painting, prompt_for
from earmark.stages.hub import Model, pin

# One copy of the weights. Repositories also hold variants and whole checkpoints.
_FILES = (
    *("model_index.json", "*/*.json", "*/*.txt", "*/*.model"),
    *("*/model.safetensors", "*/diffusion_pytorch_model.safetensors", "*/*[el]-0*.safetensors"),
)


class DiffusersPainter:
    def __init__(self, context: Context, template: PromptFile) -> None:
        self._context, self._template = context, template
        self._settings = settings = context.settings.images
        if not settings.model:
            raise Unavailable(
                "No image model is set. Set images.model to a Stable Diffusion model, such as "
                'stable-diffusion-v1-5/stable-diffusion-v1-5, or images.provider to "openai".'
            )
        self._model = pin(context, settings.model, "images.model", "model_index.json")
        self.recipe = Recipe(
            stage=STAGE,
            version=VERSION,
            settings=settings.model_dump(include={"size", "seed", "steps", "guidance"}),
            models=(self._model.ref,),
        )

    def paint(self, commissions: list[Commission], turn: int) -> list[Painting | RecordingFailed]:
        with model_turn(self._context):
            pipeline = self._context.once(_load, self._model)
            prompts = {c: p for c in commissions if (p := self._that_fits(pipeline, c))}
            painted = self._run(pipeline, prompts, turn) if prompts else {}
        too_long = "is too long for the image model to read. Shorten it, or its image prompt."
        return [painted.get(c) or RecordingFailed(f"{c.choice!r} {too_long}") for c in commissions]

    def _that_fits(self, pipeline: Any, commission: Commission) -> str | None:
        """CLIP would cut the prompt wherever its limit falls, so the subject goes first."""
        tokenizer = pipeline.tokenizer
        for prompt in (commission.prompt, prompt_for(self._template, commission.choice)):
            if len(tokenizer(prompt, verbose=False).input_ids) <= tokenizer.model_max_length:
                return prompt
        return None

    def _run(
        self, pipeline: Any, prompts: dict[Commission, str], turn: int
    ) -> dict[Commission, Painting]:
        import torch

        settings = self._settings
        # One generator each, on the CPU: the noise then depends on neither batch nor device.
        seeds = [seeded(settings.seed, c.prompt, c.attempt, turn).getrandbits(63) for c in prompts]
        try:
            output = pipeline(
                prompt=list(prompts.values()),
                generator=[torch.Generator().manual_seed(seed) for seed in seeds],
                width=settings.size,
                height=settings.size,
                num_inference_steps=settings.steps,
                guidance_scale=settings.guidance,
            )
        except torch.OutOfMemoryError:
            raise Unavailable("The GPU ran out of memory. Lower images.batch_size.") from None
        except ValueError as error:
            raise Unavailable(f"{self._model.ref.name} refuses [images]: {error}") from None
        # SDXL has no safety checker.
        flags = getattr(output, "nsfw_content_detected", None) or [False] * len(prompts)
        return {
            commission: Painting(image, prompts[commission], bool(flagged))
            for commission, image, flagged in zip(prompts, output.images, flags, strict=True)
        }


def _load(context: Context, model: Model) -> Any:
    import diffusers
    import torch
    import transformers
    from safetensors import SafetensorError

    for library in (diffusers.utils, transformers):
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
    where, folder = device(context), model.folder(_FILES)
    try:
        pipeline = diffusers.AutoPipelineForText2Image.from_pretrained(
            folder,
            torch_dtype=torch.float16 if where == "cuda" else torch.float32,
            use_safetensors=True,
        )
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise Unavailable(
            f"Cannot load {model.ref.name}: {cause}. Set images.model to a text-to-image pipeline "
            "in diffusers' format, with safetensors weights."
        ) from None
    pipeline.set_progress_bar_config(disable=True)
    return pipeline.to(where)
