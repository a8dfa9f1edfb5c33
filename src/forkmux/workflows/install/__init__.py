"""forkmux itself: `setup`, `doctor`, `update`, `import` and `demo`."""
