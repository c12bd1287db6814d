"""Where work runs: devices, executors and the result cache."""
