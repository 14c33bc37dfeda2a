"""Named graphs: layers, their couplings, and the networks made of them."""
