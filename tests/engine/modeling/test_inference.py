import pytest
import torch
from mansard.engine.modeling.inference import for_inference
from mansard.engine.modeling.model_files import load_network


@pytest.mark.parametrize(("precision", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.05)])
@torch.inference_mode()
def test_the_copy_answers_as_the_network_does_and_leaves_it_as_it_was(scene, precision, tolerance):
    network, image = load_network("finder"), torch.from_numpy(scene.pixels[None, :, :96, :96]).permute(0, 2, 3, 1)
    wanted, quick = network(image).sigmoid(), for_inference(network, precision)
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == torch.bfloat16):
        assert (quick(image).sigmoid() - wanted).abs().max() < tolerance
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in quick.modules())
    assert torch.equal(network(image).sigmoid(), wanted)
