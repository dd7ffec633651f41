"""This tree stands in for TensorFlow's, and `configure` does the work."""
