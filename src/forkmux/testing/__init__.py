"""Running the real agent CLIs against scripted models."""
