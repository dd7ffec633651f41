prepend_path("PYTHONPATH", "/opt/scipy-bundle")
