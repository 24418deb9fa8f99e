"""These download real networks, and run only where the `network` extra is installed."""

import numpy as np
import pytest
from PIL import Image

from fitrank.errors import ConfigError
from fitrank.systems import compare, score

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

# The compiled part of `kernels`, which transformers imports, warns about its own types.
pytestmark = pytest.mark.filterwarnings("ignore:type builtins.* has multiple:DeprecationWarning")

NOISE = (0, 15, 40, 90)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Crops of two photographs, and other crops of them with more and more noise."""
    from sklearn.datasets import load_sample_images

    root, rng = tmp_path_factory.mktemp("images"), np.random.default_rng(0)
    photographs = load_sample_images().images

    def crops():
        corners = rng.integers(0, (200, 400), (24, 2))
        return [photographs[i % 2][y : y + 224, x : x + 224] for i, (y, x) in enumerate(corners)]

    real, others = crops(), crops()
    for name, images, sigma in [("real", real, 0), *((f"noise_{s}", others, s) for s in NOISE)]:
        (root / name).mkdir()
        for number, pixels in enumerate(images):
            noisy = (pixels + rng.normal(0, sigma, pixels.shape)).clip(0, 255).astype(np.uint8)
            Image.fromarray(noisy).save(root / name / f"{number}.png")
    return root


def test_fid_rises_as_noise_is_added_and_names_its_network(folders):
    systems = {f"noise_{sigma}": folders / f"noise_{sigma}" for sigma in NOISE}
    board = compare(folders / "real", systems, "fid")
    print(board)
    assert list(board.system) == list(systems)
    assert not board.tied.iloc[-1]
    assert any("microsoft/resnet-50" in note for note in board.attrs["notes"])


def test_the_inception_score_of_one_repeated_image_is_one_and_of_varied_ones_more(folders):
    image = np.asarray(Image.open(folders / "real" / "0.png"))
    assert score("inception_score", None, [image] * 3) == pytest.approx(1, abs=1e-4)
    assert score("inception_score", None, folders / "real") > 1.5


def test_a_network_without_a_classifier_gives_features_but_no_inception_score(folders):
    network = {"network": "facebook/dinov2-small"}
    assert score("fid", folders / "real", folders / "noise_90", **network) > 0
    with pytest.raises(ConfigError, match="no trained weights"):
        score("inception_score", None, folders / "real", **network)


def test_perplexity_is_the_exponential_of_a_language_models_own_loss():
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
    logs, losses = [], []
    for text in ("The cat sat on the mat.", "No metric is best in general, so choose with care."):
        tokens = tokenizer(text, return_tensors="pt").input_ids
        with torch.inference_mode():
            result = model(tokens, labels=tokens)
        logs.append(
            result.logits[0, :-1].log_softmax(-1).gather(1, tokens[0, 1:, None])[:, 0].tolist()
        )
        losses.append(float(result.loss))
    expected = np.exp(np.average(losses, weights=[*map(len, logs)]))
    print(expected)
    assert score("perplexity", None, logs) == pytest.approx(expected, rel=1e-5)
