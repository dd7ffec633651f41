import tensorflow as tf
from setuptools import Extension, setup

flags = {
    "extra_compile_args": [*tf.sysconfig.get_compile_flags(), "-O0", "-g0"],
    "extra_link_args": tf.sysconfig.get_link_flags(),
}
setup(name="doubler", version="1.0", py_modules=["doubler"], ext_modules=[Extension("_doubler", ["op.cc"], **flags)])
