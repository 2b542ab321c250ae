"""The real diffusers classes with a few random weights, saved as a download would leave them."""

import json
import string

import diffusers
import tokenizers
import torch
import transformers
from diffusers.pipelines.stable_diffusion import StableDiffusionSafetyChecker


def stable_diffusion(folder, xl=False):
    """Returns the folders of the model and its ControlNet."""
    torch.manual_seed(0)
    folder.mkdir(parents=True)
    words = [
        *string.ascii_lowercase,
        *(f"{each}</w>" for each in string.ascii_lowercase),
        "<|startoftext|>",
        "<|endoftext|>",
    ]
    (folder / "vocab.json").write_text(json.dumps({word: index for index, word in enumerate(words)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    tokenizer = transformers.CLIPTokenizer.from_pretrained(folder, model_max_length=24)
    text = transformers.CLIPTextConfig(
        vocab_size=len(words), hidden_size=16, intermediate_size=16, num_hidden_layers=2, num_attention_heads=2,
        projection_dim=16, bos_token_id=52, eos_token_id=53,
    )  # fmt: skip
    timing = {
        "addition_embed_type": "text_time",
        "addition_time_embed_dim": 4,
        "projection_class_embeddings_input_dim": 40,
    }
    unet = diffusers.UNet2DConditionModel(
        sample_size=8, block_out_channels=(8, 16), layers_per_block=1, norm_num_groups=4, attention_head_dim=2,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"), up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=32 if xl else 16, **(timing if xl else {}),
    )  # fmt: skip
    vae = diffusers.AutoencoderKL(
        block_out_channels=(4,) * 4, norm_num_groups=2,
        down_block_types=("DownEncoderBlock2D",) * 4, up_block_types=("UpDecoderBlock2D",) * 4,
    )  # fmt: skip
    parts = {"vae": vae, "unet": unet, "tokenizer": tokenizer, "text_encoder": transformers.CLIPTextModel(text)}
    parts["scheduler"] = diffusers.DDIMScheduler(steps_offset=1, clip_sample=False)
    if xl:
        second = {"tokenizer_2": tokenizer, "text_encoder_2": transformers.CLIPTextModelWithProjection(text)}
        diffusers.StableDiffusionXLPipeline(**parts, **second).save_pretrained(folder / "base", variant="fp16")
    else:
        unchecked = {"safety_checker": None, "feature_extractor": None, "requires_safety_checker": False}
        diffusers.StableDiffusionPipeline(**parts, **unchecked).save_pretrained(folder / "base")
    controlnet = diffusers.ControlNetModel.from_unet(unet, conditioning_embedding_out_channels=(4, 4, 4, 4))
    for weight in controlnet.parameters():
        if not weight.any():  # a new ControlNet starts with no effect at all
            torch.nn.init.normal_(weight, std=0.5)
    controlnet.save_pretrained(folder / "controlnet")
    return folder / "base", folder / "controlnet"


def safety_checker():
    """Stable Diffusion 1.5's, and what prepares a picture for it."""
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    vision = {**sizes, "image_size": 16, "patch_size": 8}
    config = transformers.CLIPConfig(text_config=sizes, vision_config=vision, projection_dim=8)
    return StableDiffusionSafetyChecker(config), transformers.CLIPImageProcessor(size=16, crop_size=16)


def wan_vae(channels=16, **options):
    statistics = {"latents_mean": [0.1] * channels, "latents_std": [1.5] * channels}
    return diffusers.AutoencoderKLWan(
        base_dim=4, z_dim=channels, dim_mult=[1, 1, 1, 1], num_res_blocks=1, **statistics, **options
    )


def umt5():
    letters = tokenizers.Tokenizer(
        tokenizers.models.Unigram([(c, -1.0) for c in ["<pad>", "</s>", "<unk>", *string.ascii_lowercase]], 2)
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=letters, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )
    config = transformers.UMT5Config(vocab_size=32, d_model=16, d_kv=4, d_ff=16, num_layers=1, num_heads=2)
    return tokenizer, transformers.UMT5EncoderModel(config)


def wan_vace(folder):
    torch.manual_seed(0)
    transformer = diffusers.WanVACETransformer3DModel(
        num_attention_heads=2, attention_head_dim=12, text_dim=16, freq_dim=16, ffn_dim=16, num_layers=2,
        rope_max_seq_len=64, vace_layers=[0],
    )  # fmt: skip
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler(shift=3.0)
    diffusers.WanVACEPipeline(*umt5(), wan_vae(), scheduler, transformer).save_pretrained(folder)
    return folder


def wan_parts(folder):
    """What the paper's painter takes from Wan 2.2 5B: a 48-channel VAE that shrinks 16 times, and a text encoder."""
    torch.manual_seed(0)
    options = {"is_residual": True, "in_channels": 12, "out_channels": 12, "patch_size": 2, "scale_factor_spatial": 16}
    for name, part in zip(("tokenizer", "text_encoder", "vae"), (*umt5(), wan_vae(48, **options)), strict=True):
        part.save_pretrained(folder / name)
    (folder / "model_index.json").write_text('{"_class_name": "WanPipeline"}')
    return folder
