"""Other optimizers, quantizers and runtimes, for comparison."""
