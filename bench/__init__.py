"""Speed and memory, as ratios measured side by side in one run. See docs/reliability.md."""
